// Streamlit closes a dialog when it connects again, as after the server's restart. This hands back what was typed there.

import { el } from "./dom.js"
import { overlay } from "./overlay.js"
import { dialog, isConnected, onPageChange } from "./streamlit.js"

const TITLE = "A lost connection closed the dialog"
const ADVICE = "This is what you had typed. If you had already confirmed it, Activity says whether it went through."

const texts = el("div", {})
const close = el("button", { class: "button" }, "Close")
const content = el("section", { class: "rescue" }, el("h2", {}, TITLE), el("p", {}, ADVICE), texts, close)
export const { box, open } = overlay(TITLE, content)
close.addEventListener("click", () => box.close())

const typedIn = new Set()
let interrupted = false // Since the person last did anything.

const copyOf = (field) => el("textarea", { "aria-label": field.ariaLabel, readonly: "", rows: 5 }, field.value)

function handBack() {
  if (!typedIn.size) return
  interrupted ||= !isConnected()
  const gone = [...typedIn].filter((field) => !field.isConnected && typedIn.delete(field) && field.value.trim())
  if (!gone.length || !interrupted) return
  texts.replaceChildren(...gone.map(copyOf))
  open()
  texts.firstChild.select()
}

export function listen() {
  document.addEventListener("input", ({ target }) => {
    if (target instanceof HTMLTextAreaElement && dialog()?.contains(target)) typedIn.add(target)
  })
  for (const type of ["click", "keydown"]) document.addEventListener(type, () => (interrupted = false), true)
  onPageChange(handBack)
}
