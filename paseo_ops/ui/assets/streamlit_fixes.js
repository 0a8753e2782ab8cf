// Things that Streamlit leaves undone.

import { dialog } from "./dom.js"

const PHONE_WIDTH = 768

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

// Each letter of a search would otherwise be a step for the Back button.
function keepSearchesOutOfHistory() {
  const push = history.pushState.bind(history)
  const withoutSearch = (address) => {
    const url = new URL(address, location.href)
    url.searchParams.delete("q")
    return url.href
  }
  history.pushState = (state, unused, address) =>
    withoutSearch(address) === withoutSearch(location)
      ? history.replaceState(state, unused, address)
      : push(state, unused, address)
}

// On a phone the sidebar covers the page that it has just opened.
function closeSidebarAfterUse() {
  document.addEventListener("click", (event) => {
    const leads = event.composedPath()[0].closest?.(
      "[data-page], .narrow [data-click], [data-opens]",
    )
    if (leads && innerWidth < PHONE_WIDTH) {
      document.querySelector("[data-testid=stSidebarCollapseButton] button")?.click()
    }
  })
}

export function fixStreamlit() {
  keepTypedText()
  keepSearchesOutOfHistory()
  closeSidebarAfterUse()
}
