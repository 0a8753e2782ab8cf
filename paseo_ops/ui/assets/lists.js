// The lists of the page, for what spans them all: the cursor and the marks. The sidebar's and a dialog's are not among them.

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
