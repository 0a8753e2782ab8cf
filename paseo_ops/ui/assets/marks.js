// Marked rows, and the bar of what can be done to them all. A mark is the state of its row's button, and goes with it.

import { sendClick } from "./clicks.js"
import { el, fill } from "./dom.js"
import { boardOf, pageRows } from "./cursor.js"

export const bar = el("div", { class: "bar", role: "toolbar", "aria-label": "Marked rows" })
let anchor = null

const marker = (row) => row.querySelector("[data-mark]")
const isMarked = (row) => marker(row)?.getAttribute("aria-pressed") === "true"
const markable = () => pageRows().filter(marker)
const marked = () => pageRows().filter(isMarked)

function set(rows, on) {
  for (const row of rows) marker(row).setAttribute("aria-pressed", on)
  drawBar()
}

export const clear = () => set(marked(), false)

let used

// The server counts the bulk dialogs that were confirmed.
export function clearIfUsed(count) {
  if (count !== (used ?? count)) clear()
  used = count
}

// Toggles a row's mark or, with `range`, that of every row since the one that was toggled last.
export function toggle(row, range) {
  const rows = markable()
  const ends = [range && rows.includes(anchor) ? anchor : row, row].map((each) => rows.indexOf(each))
  anchor = row
  set(rows.slice(Math.min(...ends), Math.max(...ends) + 1), !isMarked(row))
}

function send(control) {
  const rows = marked()
  const target = ({ row }) => [row.title, row.buttons.find((it) => it.command === control)?.ids ?? null]
  sendClick({ control, rows: rows.map(target) })
}

function barButton(label, attributes, act) {
  const element = el("button", attributes, label)
  element.addEventListener("click", (event) => event.detail < 2 && act())
  return element
}

export function drawBar() {
  const rows = marked()
  if (!rows.length) return bar.remove()
  const offered = Map.groupBy(rows.flatMap(({ row }) => row.buttons.filter((it) => it.bulk)), (it) => it.command)
  const controls = [...offered.values()].map((all) => ({ ...all[0], ids: null, count: all.length }))
  // Dangerous last, and by label, or their order would depend on which row comes first.
  controls.sort((a, b) => Number(!!a.dangerous) - Number(!!b.dangerous) || a.bulk.localeCompare(b.bulk))
  fill(bar, { controls, count: rows.length, all: markable().length }, ({ count, all }) => [
    el("b", { role: "status" }, `${count} marked`),
    ...controls.map((it) =>
      barButton(
        it.count < count ? `${it.bulk} (${it.count})` : it.bulk,
        { class: "button", "data-click": "", "aria-keyshortcuts": it.key },
        () => send(it.command),
      )
    ),
    count < all && barButton(`Mark all ${all}`, { class: "bare" }, () => set(markable(), true)),
    barButton("Unmark", { class: "bare" }, clear),
  ])
  // Only inside a component are the theme's colours set.
  if (!bar.isConnected) boardOf(rows[0]).root.after(bar)
}
