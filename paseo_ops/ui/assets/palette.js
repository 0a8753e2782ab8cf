// The palette. The server does the finding, in paseo_ops/views/palette.py, so its size does not depend on the fleet's.

import { press } from "./clicks.js"
import { badge, el } from "./dom.js"
import { unwatch, watch } from "./feed.js"
import { overlay } from "./overlay.js"

const input = el("input", {
  role: "combobox",
  "aria-label": "Go to",
  "aria-controls": "found",
  "aria-expanded": true,
  placeholder: "A name, words from past work, or “stop NAME”",
  maxlength: 200,
  autocomplete: "off",
  spellcheck: false,
})
const list = el("ul", { id: "found", role: "listbox", "aria-label": "Found" })
const nothing = el("p", { class: "hint", hidden: "" })
const frame = overlay("Go to", el("div", { class: "palette" }, input, list, nothing))
export const box = frame.box

let answered = false // Whether the list is for the text as it is now.
let enterWaits = false

function changed() {
  answered = enterWaits = false
  watch(box, ["palette_results", [input.value]], draw)
}

const current = () => list.querySelector("[aria-selected=true]")

function point(option) {
  if (!option) return
  current()?.setAttribute("aria-selected", false)
  option.setAttribute("aria-selected", true)
  input.setAttribute("aria-activedescendant", option.id)
  option.scrollIntoView({ block: "nearest" })
}

// The passage in which the text was found, with the typed words highlighted.
function passage({ text }) {
  const words = input.value.match(/[\p{L}\p{N}\p{M}]+/gu)?.sort((a, b) => b.length - a.length)
  const pieces = words ? text.split(new RegExp(`(${words.join("|")})`, "iu")) : [text]
  return el("p", { class: "found-in" }, ...pieces.map((piece, place) => place % 2 ? el("mark", {}, piece) : piece))
}

function option({ title, badge: kind, facts = [], notes = [], select }, place) {
  const click = JSON.stringify(select)
  const attributes = { id: `found-${place}`, role: "option", "aria-selected": false, "data-click": click }
  const about = el("span", { class: "facts" }, facts.join(" · "))
  return el("li", attributes, el("b", {}, title), about, badge(kind), ...notes.map(passage))
}

export function open() {
  input.value = ""
  list.replaceChildren()
  nothing.hidden = true
  frame.open()
  changed()
}

// Draws the results once for each text: a list that went on changing would move under the selection.
function draw({ rows, problem }) {
  unwatch(box)
  answered = true
  list.replaceChildren(...rows.map(option))
  nothing.textContent = problem || "Nothing has that name or those words."
  nothing.hidden = rows.length > 0
  point(list.firstElementChild)
  if (enterWaits && box.open) current()?.click()
}

input.addEventListener("input", changed)
input.addEventListener("keydown", (event) => {
  if (event.isComposing) return
  if (event.key === "ArrowDown") point(current()?.nextElementSibling)
  else if (event.key === "ArrowUp") point(current()?.previousElementSibling)
  else if (event.key !== "Enter") return
  else if (answered) current()?.click()
  else enterWaits = true // Or it would open what was found for an earlier text.
  event.preventDefault()
})
list.addEventListener("pointermove", (event) => point(event.target.closest("li")))
list.addEventListener("click", (event) => {
  const chosen = event.target.closest("li")
  if (!chosen) return
  box.close()
  press(JSON.parse(chosen.dataset.click))
})
