// The page's lists, without the sidebar's and a dialog's, and their selected row. That has the browser's own focus, and
// belongs to the row, wherever an update moves it.
import { mainArea } from "./streamlit.js"

const boards = new Set()
const host = (board) => board.root.getRootNode().host

export const register = (board) => boards.add(board)

export function pageBoards() {
  for (const board of boards) if (!board.root.isConnected) boards.delete(board)
  const isAfter = (a, b) => host(a).compareDocumentPosition(host(b)) & Node.DOCUMENT_POSITION_PRECEDING
  return [...boards].filter((board) => mainArea().contains(host(board))).sort((a, b) => isAfter(a, b) ? 1 : -1)
}

export const rowsOf = (board) => [...board.list.children].filter((row) => !row.inert && !row.matches(".group"))
export const pageRows = () => pageBoards().flatMap(rowsOf)
export const boardOf = (row) => pageBoards().find((board) => board.list === row.parentElement)

const places = new Map() // By page, so that coming back from an agent finds the same row.

export function selected() {
  const { key, id } = places.get(location.pathname) ?? {}
  const row = pageBoards().find((board) => board.key === key)?.rows.get(id)
  return row?.inert ? undefined : row
}

// Records a row that has been given the focus as the selected one.
export function follow(row) {
  const board = row?.matches(":not(.group)") && boardOf(row)
  if (!board) return
  for (const each of pageBoards()) each.list.querySelector("[data-selected]")?.removeAttribute("data-selected")
  row.toggleAttribute("data-selected", true)
  places.set(location.pathname, { key: board.key, id: row.dataset.id })
}

export function select(row) {
  row?.focus({ preventScroll: true, focusVisible: true })
  row?.scrollIntoView({ block: "nearest" })
}

export const selectFirst = () => select(pageRows()[0])

export function move(step) {
  const rows = pageRows().filter((row) => row.checkVisibility())
  const from = rows.indexOf(selected())
  const last = from >= 0 && step > 0 && rows[from].nextElementSibling === null
  const more = last && boardOf(rows[from]).foot.querySelector("button")
  more ? more.click() : select(rows[from < 0 ? 0 : from + step] ?? rows[from])
}

// Saves the selection before a redraw, and returns a function to restore it: a moved element loses its focus.
export function save(board) {
  const row = selected()
  const focused = board.root.getRootNode().activeElement
  const others = row?.parentElement === board.list ? pageRows() : []
  const place = others.indexOf(row)
  // A row that leaves hands over to the next, so that a list can be cleared from the top with one key.
  const successors = [...others.slice(place + 1), ...others.slice(0, place).reverse()]
  return () => {
    const lost = focused && document.activeElement === document.body
    if (lost && focused.isConnected) focused.focus({ preventScroll: true })
    const now = selected() ?? successors.find((each) => each.isConnected && !each.inert) ??
      (others.length && rowsOf(board)[0])
    if (!now) return
    follow(now)
    if (lost && document.activeElement === document.body) now.focus({ preventScroll: true })
  }
}
