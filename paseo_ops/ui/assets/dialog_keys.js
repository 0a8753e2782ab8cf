// The keyboard in Streamlit's dialogs.

import * as cursor from "./cursor.js"
import { dialog } from "./dom.js"

const MESSAGE = "[class*=st-key-text_] :is(textarea, input)"
const CONFIRM = "[data-testid=stBaseButton-primary], [data-testid=stBaseButton-primaryFormSubmit]"

export function confirm() {
  const buttons = [...dialog().querySelectorAll(CONFIRM)].filter((each) => each.checkVisibility())
  if (buttons.length !== 1) return // Of several answers, none is the default.
  dialog().focus({ preventScroll: true }) // A field hands over its text when it loses the focus.
  setTimeout(() => buttons[0].click())
}

// Its suggested text arrives after the field does, and is selected so that typing replaces it.
function offerMessage() {
  const field = dialog()?.querySelector(MESSAGE)
  if (!field || field.typedIn || field.offered === field.value || matchMedia("(pointer: coarse)").matches) return
  field.offered = field.value
  field.addEventListener("beforeinput", () => (field.typedIn = true))
  field.focus({ preventScroll: true })
  field.select()
}

// A dialog that asks for a message is ready for typing, and the focus then goes back to where it was. Streamlit cannot
// give it to what is inside a component, which may also be gone by then.
export function guideFocus() {
  let opener = null
  document.addEventListener("click", () => {
    if (!dialog()) opener = document.activeElement.shadowRoot?.activeElement
  })
  // The person has moved on. Nothing has the focus for an instant as Tab leaves a field, which is not a dialog's doing.
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Tab" && !dialog()) opener = null
  })
  new MutationObserver(() => {
    offerMessage()
    if (!opener || dialog() || document.activeElement !== document.body) return
    for (const each of [cursor.selected(), opener]) each?.focus({ preventScroll: true })
  }).observe(document.body, { childList: true, subtree: true })
}
