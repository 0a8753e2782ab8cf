// The keys of a page. Each presses a button that is on the page, so it does exactly what a click does.

import * as cursor from "./cursor.js"
import * as marks from "./marks.js"

const FIELD = "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable]"
const SEARCH = "[data-testid=stMain] input[type=search]"
const dialog = () => document.querySelector("[role=dialog]")

const press = (scope, ...selectors) => selectors.map((each) => scope?.querySelector(each)).find(Boolean)?.click()

function toggleMenu() {
  const row = cursor.selected()
  press(row, "[data-menu]")
  row?.querySelector(".menu > *")?.focus()
}

function back() {
  const row = cursor.selected()
  if (!row?.hasAttribute("data-open")) return marks.clear()
  row.removeAttribute("data-open")
  cursor.select(row)
}

const MOVES = { j: 1, k: -1 }
const KEYS = {
  Enter: () => press(cursor.selected(), ".actions > .button", "button.title, a.title", "[role=checkbox]"),
  o: () => press(cursor.selected(), "button.title, a.title"),
  x: () => press(cursor.selected(), "[data-mark]"),
  ".": toggleMenu,
  "/": () => document.querySelector(SEARCH)?.select(),
  Escape: back,
}

function pressControl(key) {
  const scope = marks.bar.isConnected ? marks.bar : cursor.selected()
  press(scope, `[aria-keyshortcuts="${CSS.escape(key)}"]`)
}

function onPage(event, target) {
  if (event.ctrlKey || event.metaKey || event.altKey) return
  if (target.matches(SEARCH) && ["Enter", "ArrowDown"].includes(event.key)) return cursor.move(1)
  if (target.matches(FIELD)) return
  // Enter on a button that was reached with Tab is that button's.
  if (event.key === "Enter" && target.closest("button, a, summary")) return
  if (event.key in MOVES) return cursor.move(MOVES[event.key])
  if (event.key in KEYS) event.preventDefault()
  if (event.repeat) return // A held key would go on to the row that takes this one's place.
  event.key in KEYS ? KEYS[event.key]() : pressControl(event.key)
}

export function listen() {
  document.addEventListener("keydown", (event) => {
    if (!event.isComposing && !dialog()) onPage(event, event.composedPath()[0])
  })
}
