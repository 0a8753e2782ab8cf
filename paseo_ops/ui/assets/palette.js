// The palette. The server does the finding, in paseo_ops/views/palette.py, so its size does not depend on the fleet's.

import { badge, el } from "./dom.js"
import { overlay } from "./overlay.js"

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

let send = () => {}
let answered = null // The text that the list is for.
let enterWaits = false

const ask = () => send("typed", [input.value])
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
  answered = null
  enterWaits = false
  list.replaceChildren()
  nothing.hidden = true
  frame.open()
  ask()
}

export function draw(found, trigger) {
  send = trigger
  if (!found || !box.open || found.text === answered) return
  answered = found.text
  list.replaceChildren(...JSON.parse(found.rows).map(option))
  nothing.hidden = list.children.length > 0
  point(list.firstElementChild)
  if (answered !== input.value) return ask() // Streamlit merges requests that arrive together.
  if (enterWaits) current()?.click()
  enterWaits = false
}

input.addEventListener("input", () => {
  enterWaits = false
  ask()
})
input.addEventListener("keydown", (event) => {
  if (event.isComposing) return
  if (event.key === "ArrowDown") point(current()?.nextElementSibling)
  else if (event.key === "ArrowUp") point(current()?.previousElementSibling)
  else if (event.key !== "Enter") return
  else if (answered === input.value) current()?.click()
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
