// Three things that Streamlit leaves undone, set up once for each tab.

import * as cursor from "./cursor.js"
import * as keyboard from "./keyboard.js"

const PHONE_WIDTH = 768
const dialog = () => document.querySelector("[role=dialog]")

// A stray click beside a dialog would discard what was typed in it. Escape and Cancel still close it.
function keepTypedText() {
  for (const type of ["pointerdown", "pointerup", "mousedown", "mouseup", "click"]) {
    const guard = (event) => {
      const open = dialog()
      if (open?.querySelector("textarea, input[type=text]") && event.target !== open && event.target.contains(open)) {
        event.stopImmediatePropagation()
        event.preventDefault()
      }
    }
    window.addEventListener(type, guard, true)
  }
}

// A dialog cannot give the focus back to what had it inside a component, which may be gone by then.
function returnFocus() {
  let opener = null
  document.addEventListener("click", () => {
    if (!dialog()) opener = document.activeElement.shadowRoot?.activeElement
  })
  const restore = () => {
    if (dialog() || document.activeElement !== document.body || !opener) return
    for (const each of [cursor.selected(), opener]) each?.focus({ preventScroll: true })
  }
  new MutationObserver(restore).observe(document.body, { childList: true })
}

// On a phone the sidebar covers the page that it has just opened.
function closeSidebarAfterUse() {
  document.addEventListener("click", (event) => {
    const leads = event.composedPath()[0].closest?.("[data-testid=stPageLink-NavLink], .narrow [data-click]")
    if (leads && innerWidth < PHONE_WIDTH) {
      document.querySelector("[data-testid=stSidebarCollapseButton] button")?.click()
    }
  })
}

export default function () {
  if (window.paseoOpsFixes) return
  window.paseoOpsFixes = true
  keyboard.listen()
  keepTypedText()
  returnFocus()
  closeSidebarAfterUse()
}
