// Three things that Streamlit leaves undone, set up once for each tab.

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

// A dialog cannot give the focus back to a button inside a component.
function returnFocus() {
  let opener = null
  document.addEventListener("click", (event) => {
    if (!dialog()) opener = event.composedPath()[0].closest?.("[data-click]")
  })
  const restore = () => !dialog() && document.activeElement === document.body && opener?.focus({ preventScroll: true })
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
  keepTypedText()
  returnFocus()
  closeSidebarAfterUse()
}
