// The palette. The server does the finding, in paseo_ops/views/palette.py, so its size does not depend on the fleet's.

import { badge, el } from "./dom.js"
import { overlay } from "./overlay.js"

const RETRY_MS = 700

const input = el("input", {
  role: "combobox",
  "aria-label": "Go to",
  "aria-controls": "found",
  "aria-expanded": true,
  placeholder: "A page, agent, workspace or todo, or “stop NAME”",
  maxlength: 200,
  autocomplete: "off",
  spellcheck: false,
})
const list = el("ul", { id: "found", role: "listbox", "aria-label": "Found" })
const nothing = el("p", { class: "hint", hidden: "" }, "Nothing has that name.")
const frame = overlay("Go to", el("div", { class: "palette" }, input, list, nothing))
export const box = frame.box

let send
let asked = Date.now() // Numbers the texts, so that a list is known to be for the latest.
let answered = asked
let enterWaits = false
let retry

function ask() {
  clearTimeout(retry)
  if (!box.open || answered === asked) return
  send("typed", [asked, input.value])
  retry = setTimeout(ask, RETRY_MS) // Streamlit drops a fragment's request that meets a change of page.
}

function changed() {
  asked += 1
  enterWaits = false
  ask()
}

const current = () => list.querySelector("[aria-selected=true]")

function point(option) {
  if (!option) return
  current()?.setAttribute("aria-selected", false)
  option.setAttribute("aria-selected", true)
  input.setAttribute("aria-activedescendant", option.id)
  option.scrollIntoView({ block: "nearest" })
}

function option({ title, badge: kind, facts = [], select }, place) {
  const click = JSON.stringify([select.command, ...(select.ids ?? [])])
  const attributes = { id: `found-${place}`, role: "option", "aria-selected": false, "data-click": click }
  return el("li", attributes, el("b", {}, title), el("span", { class: "facts" }, facts.join(" · ")), badge(kind))
}

export function open() {
  input.value = ""
  answered = asked
  list.replaceChildren()
  nothing.hidden = true
  frame.open()
  changed()
}

export function draw(found, trigger) {
  send = trigger
  if (!found || !box.open || found.serial <= answered) return
  answered = found.serial
  list.replaceChildren(...JSON.parse(found.rows).map(option))
  nothing.hidden = list.children.length > 0
  point(list.firstElementChild)
  if (enterWaits && answered === asked) current()?.click()
}

input.addEventListener("input", changed)
input.addEventListener("keydown", (event) => {
  if (event.isComposing) return
  if (event.key === "ArrowDown") point(current()?.nextElementSibling)
  else if (event.key === "ArrowUp") point(current()?.previousElementSibling)
  else if (event.key !== "Enter") return
  else if (answered === asked) current()?.click()
  else enterWaits = true // Or it would open what was found for an earlier text.
  event.preventDefault()
})
list.addEventListener("pointermove", (event) => point(event.target.closest("li")))
list.addEventListener("click", (event) => {
  const chosen = event.target.closest("li")
  if (!chosen) return
  box.close()
  send("click", JSON.parse(chosen.dataset.click))
})
