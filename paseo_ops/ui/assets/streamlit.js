// All that the scripts know of Streamlit's own page: its elements, its state, and what it leaves undone.

const PHONE_WIDTH = 768
const MAIN = "[data-testid=stMain]"
const CONFIRM = "[data-testid=stBaseButton-primary], [data-testid=stBaseButton-primaryFormSubmit]"
const BUTTON = "[data-testid=stButton] button"
const KEY_PREFIX = "st-key-"

export const SEARCH = `${MAIN} input[type=search]`
export const mainArea = () => document.querySelector(MAIN) // It is what scrolls.
export const dialog = () => document.querySelector("[role=dialog]")
export const dismiss = (box) => box?.querySelector("[aria-label=Close]")?.click()
export const isConnected = () => !!document.querySelector("[data-test-connection-state=CONNECTED]")
export const isAtRest = () => isConnected() && !!document.querySelector("[data-test-script-state=notRunning]")

// The selector of the text fields or buttons whose key begins so, and the whole key of one.
export const fieldsKeyed = (start) => `[class*=${KEY_PREFIX}${start}] :is(textarea, input)`
export const buttonsKeyed = (start) => `[class*=${KEY_PREFIX}${start}] button`
export const keyOf = (field) =>
  [...field.closest(`[class*=${KEY_PREFIX}]`).classList].find((name) => name.startsWith(KEY_PREFIX))

// Calls back when an element or the connection comes or goes. The page stays inert for a moment after a dialog.
export function onPageChange(callback) {
  const changes = { childList: true, subtree: true, attributeFilter: ["data-test-connection-state", "inert"] }
  new MutationObserver(callback).observe(document.body, changes)
}

// React takes no notice of a value that is set on the element itself.
export function typeInto(textarea, text) {
  Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set.call(textarea, text)
  textarea.dispatchEvent(new Event("input", { bubbles: true }))
}

// Streamlit turns to the page that the address names whenever the history moves, as it does for Back.
export function turnTo(address) {
  if (new URL(address, location.href).href !== location.href) {
    History.prototype.pushState.call(history, null, "", address)
  }
  dispatchEvent(new PopStateEvent("popstate"))
}

let heldTitle = null

// Streamlit writes a title of its own at each run.
export function holdTitle(title) {
  const restore = () => document.title === heldTitle || (document.title = heldTitle)
  if (heldTitle === null) new MutationObserver(restore).observe(document.querySelector("title"), { childList: true })
  heldTitle = title.replace(/\s+/g, " ").trim() // As the browser gives it back.
  restore()
}

// Closes Streamlit's connection error, which blames the internet and covers the rows. Our own warning replaces it.
export function dismissConnectionError() {
  for (const each of document.querySelectorAll("[role=dialog]")) {
    if (each.textContent.startsWith("Connection error")) dismiss(each)
  }
}

export function confirmDialog() {
  const buttons = [...dialog().querySelectorAll(CONFIRM)].filter((each) => each.checkVisibility())
  if (buttons.length !== 1) return // Of several answers, none is the default.
  dialog().focus({ preventScroll: true }) // A field hands over its text when it loses the focus.
  setTimeout(() => buttons[0].click())
}

// Selects a dialog's suggested message, so that typing replaces it. The text arrives after the field does.
function offerMessage() {
  const field = dialog()?.querySelector(fieldsKeyed("text_"))
  if (!field || field.typedIn || field.offered === field.value || matchMedia("(pointer: coarse)").matches) return
  field.offered = field.value
  field.addEventListener("beforeinput", () => (field.typedIn = true))
  field.focus({ preventScroll: true })
  field.select()
}

// Returns the focus to the field after a refusal, since confirming by a key took it away.
function returnFromRefusal() {
  const open = dialog()
  if (!open?.querySelector("[role=alert]") || ![open, document.body].includes(document.activeElement)) return
  const field = open.querySelector("textarea, input[type=text]:not([role=combobox])")
  ;(field ?? open.querySelector(CONFIRM))?.focus({ preventScroll: true })
}

function* tabStops(root) {
  for (const each of root.querySelectorAll("*")) {
    if (each.tabIndex >= 0 && !each.disabled && each.checkVisibility()) yield each
    if (each.shadowRoot) yield* tabStops(each.shadowRoot)
  }
}

// A dialog moves the focus on Tab by itself, and skips whatever is inside a component, such as Copy.
function tabThroughComponents() {
  const onTab = (event) => {
    if (event.key !== "Tab" || !dialog()) return
    const [from] = event.composedPath()
    const stops = [...tabStops(dialog())]
    const to = stops.includes(from) && stops.at((stops.indexOf(from) + (event.shiftKey ? -1 : 1)) % stops.length)
    if (!to || [from, to].every((each) => each.getRootNode() === document)) return
    event.preventDefault()
    event.stopPropagation()
    to.focus()
  }
  window.addEventListener("keydown", onTab, true)
}

// A dialog that asks for a message is ready for typing, and the focus then goes back to where it was. Streamlit cannot
// give it to what is inside a component, which may also be gone by then.
function guideFocus(fallback) {
  let opener = null
  document.addEventListener("click", () => {
    if (!dialog()) opener = document.activeElement.shadowRoot?.activeElement
  })
  // The person has moved on. Nothing has the focus for an instant as Tab leaves a field, which is not a dialog's doing.
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Tab" && !dialog()) opener = null
  })
  onPageChange(() => {
    offerMessage()
    returnFromRefusal()
    if (!opener || dialog() || document.activeElement !== document.body) return
    for (const each of [fallback(), opener]) each?.focus({ preventScroll: true })
  })
}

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

// A field hands over its text when it loses the focus, and the run that follows can move a button from under the
// pointer. So the field keeps the focus until the button is released.
function blurOnRelease() {
  const pressed = ({ target }) => document.activeElement.matches("textarea, input") ? target.closest(BUTTON) : null
  document.addEventListener("mousedown", (event) => pressed(event) && event.preventDefault(), true)
  document.addEventListener("mouseup", (event) => pressed(event)?.focus(), true)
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

// A server that has restarted knows nothing of the page, and ignores its clicks until it has run it again.
function runAgainOnReconnecting() {
  let wasConnected = true
  onPageChange(() => {
    if (!wasConnected && isConnected()) turnTo(location.href)
    wasConnected = isConnected()
  })
}

// `fallback` gives the element that takes the focus after a dialog whose opener has gone.
export function fixStreamlit(fallback) {
  guideFocus(fallback)
  runAgainOnReconnecting()
  tabThroughComponents()
  keepTypedText()
  blurOnRelease()
  keepSearchesOutOfHistory()
  closeSidebarAfterUse()
}
