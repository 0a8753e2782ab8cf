// The keys of a page. Each presses a button that is on the page, so it does exactly what a click does.

import * as cursor from "./cursor.js"
import * as help from "./help.js"
import * as marks from "./marks.js"
import { isCovered } from "./overlay.js"
import * as palette from "./palette.js"
import { confirmDialog, dialog, dismiss, SEARCH } from "./streamlit.js"

const FIELD = "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable]"

function press(scope, ...selectors) {
  selectors.map((each) => scope?.querySelector(each)).find(Boolean)?.click()
}

function search() {
  const box = document.querySelector(SEARCH)
  if (!box?.checkVisibility()) return palette.open()
  box.focus()
  box.select()
}

const MOVES = { j: 1, k: -1 }
const MENU_MOVES = { ...MOVES, ArrowDown: 1, ArrowUp: -1 }
const KEYS = {
  Enter: () => press(cursor.selected(), ".actions > .button", "button.title", "[role=checkbox]"),
  o: () => press(cursor.selected(), "button.title"),
  x: () => press(cursor.selected(), "[data-mark]"),
  ".": () => press(cursor.selected(), ".more:has(.item) [data-menu]"),
  "/": search,
  "?": help.open,
  Escape: marks.clear,
}

function pressControl(key) {
  const scope = marks.bar.isConnected ? marks.bar : cursor.selected()
  // "]" belongs to the changes view and not to a selection, so it needs none.
  press(
    key === "]" ? cursor.pageRows().find((row) => row.dataset.id === "branch") : scope,
    `[aria-keyshortcuts="${CSS.escape(key)}"]`,
  )
}

// The browser itself presses an item at Enter, and closes the menu at Escape.
function onMenu(event, menu, target) {
  if (["Tab", "."].includes(event.key)) return menu.hidePopover()
  if (!(event.key in MENU_MOVES)) return event.repeat || pressControl(event.key)
  event.preventDefault()
  const items = [...menu.querySelectorAll(".item")]
  items.at((items.indexOf(target) + MENU_MOVES[event.key]) % items.length).focus()
}

function onPage(event, target) {
  if (event.ctrlKey || event.metaKey || event.altKey) return
  const menu = target.closest("li.row")?.querySelector(":popover-open")
  if (menu) return onMenu(event, menu, target)
  if (target.matches(SEARCH) && ["Enter", "ArrowDown"].includes(event.key)) return cursor.selectFirst()
  if (target.matches(FIELD) && event.key === "Escape" && target.ariaExpanded !== "true") return target.blur()
  if (target.matches(FIELD)) return
  // Enter on a button that was reached with Tab is that button's.
  if (event.key === "Enter" && target.closest("button, a, summary")) return
  if (event.key in MOVES) return cursor.move(MOVES[event.key])
  if (event.key in KEYS) event.preventDefault()
  if (event.repeat) return // A held key would go on to the row that takes this one's place.
  event.key in KEYS ? KEYS[event.key]() : pressControl(event.key)
}

// Handles Ctrl+K and Ctrl+Enter before any field sees them.
function onChord(event) {
  if (!(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return
  if (event.key === "k") {
    event.preventDefault()
    if (!isCovered()) palette.open()
  } else if (event.key === "Enter" && dialog()) {
    event.preventDefault()
    event.stopPropagation()
    if (!event.repeat) confirmDialog()
  }
}

// As in any form, Enter confirms from a one-line field that is all there is to fill in. A search only narrows a list.
function onEnterInDialog(event) {
  if (event.key !== "Enter" || event.repeat || event.isComposing || event.defaultPrevented) return
  const [field, ...others] = dialog()?.querySelectorAll("input, textarea") ?? []
  if (event.target !== field || others.length || !field.matches("[type=text]:not([role=combobox])")) return
  event.preventDefault()
  event.stopPropagation()
  confirmDialog()
}

// A dialog hears Escape only while it has the focus, which it loses when a redraw removes the button that was pressed.
function onStrayEscape(event) {
  if (event.key === "Escape" && event.target === document.body) dismiss(dialog())
}

export function listen() {
  window.addEventListener("keydown", onChord, true)
  window.addEventListener("keydown", onEnterInDialog, true)
  window.addEventListener("keydown", (event) => {
    if (!event.isComposing && !isCovered()) onPage(event, event.composedPath()[0])
    else onStrayEscape(event)
  }, true)
}
