// Alt+1 to Alt+9 in a request's dialog. A key or click counts only if it began after the request became visible.

import { el } from "./dom.js"
import { buttonsKeyed, dialog } from "./streamlit.js"

const MOMENT_MS = 400
const FIELD = "textarea, input[type=text]"
const held = new Set()
let current = null

function answer(event) {
  const wasHeld = event.repeat || held.has(event.code)
  const number = Number(/^Digit([1-9])$/.exec(event.code)?.[1])
  if (number) held.add(event.code)
  if (!number || !event.altKey || event.ctrlKey || event.metaKey || !current?.legend.isConnected) return
  // On a Mac, Option with a digit types # or [.
  if (event.target.matches(FIELD) && event.key !== String(number)) return
  event.preventDefault()
  const asked = current
  const early = Date.now() - asked.shownAt < MOMENT_MS
  if (early || wasHeld) asked.shownAt = Date.now() // Rapid repeated presses must not get through either.
  if (early || wasHeld || asked.sent || number > asked.count) return
  asked.sent = true
  asked.legend.lastChild.textContent = "Waiting for the outcome…"
  // A field hands over its text when it loses the focus, and that must reach the server first.
  dialog().focus({ preventScroll: true })
  setTimeout(() => asked.send([asked.token, number]), event.target.matches(FIELD) ? 50 : 0)
}

// The second half of a double click would land on the next request's button.
function guardClick(event) {
  if (!current?.legend.isConnected || !event.target.closest(buttonsKeyed("answer"))) return
  if (event.detail > 1 || (current.follows && Date.now() - current.shownAt < MOMENT_MS)) event.stopPropagation()
}

document.addEventListener("click", guardClick, true)
document.addEventListener("keydown", answer, true)
document.addEventListener("keyup", (event) => held.delete(event.code), true)
window.addEventListener("blur", () => held.clear())

export default function ({ parentElement, data: [token, run, labels, afterwards, last], setTriggerValue }) {
  const legend = (parentElement.legend ??= parentElement.appendChild(el("p", { class: "legend" })))
  const keys = labels.map((label, place) => el("span", {}, el("kbd", {}, `Alt+${place + 1}`), label))
  legend.replaceChildren(...keys, el("span", {}, afterwards), el("span", { class: "last" }, last))
  if (current?.token !== token) {
    current = { token, shownAt: Date.now(), follows: !!last }
    for (let box = dialog(); box; box = box.parentElement) box.scrollTop = 0
    if (!dialog()?.contains(document.activeElement)) dialog()?.focus({ preventScroll: true })
  }
  if (current.run !== run) current.sent = false
  Object.assign(current, { run, legend, count: labels.length, send: (key) => setTriggerValue("key", key) })
}
