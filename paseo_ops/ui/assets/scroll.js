// Back and Forward return to where a page was scrolled. The browser cannot do that, since the rows come later.

import { boardOf, pageBoards, pageRows } from "./cursor.js"
import { mainArea } from "./streamlit.js"

const TIMEOUT_MS = 5000
const SETTLING_MS = 1000
const INPUTS = ["wheel", "pointerdown", "keydown"]

const places = new Map() // By path.
let path = location.pathname
let restoring = null

// The scroll position, anchored to a row, since rows that are out of sight have only an estimated height.
function present() {
  const row = pageRows().find((each) => each.getBoundingClientRect().top >= 0)
  const top = row?.getBoundingClientRect().top
  return { scrollTop: mainArea().scrollTop, key: row && boardOf(row).key, id: row?.dataset.id, top }
}

function restore(place) {
  let deadline = performance.now() + TIMEOUT_MS
  function step() {
    if (restoring !== place || performance.now() > deadline) return
    const row = pageBoards().find((board) => board.key === place.key)?.rows.get(place.id)
    if (row) deadline = Math.min(deadline, performance.now() + SETTLING_MS)
    mainArea().scrollTop = row ? mainArea().scrollTop + row.getBoundingClientRect().top - place.top : place.scrollTop
    requestAnimationFrame(step)
  }
  restoring = place
  step()
}

export function restoreScrollOnBack() {
  for (const type of INPUTS) document.addEventListener(type, () => (restoring = null), { capture: true, passive: true })
  window.addEventListener("popstate", ({ isTrusted }) => {
    if (location.pathname === path) return
    places.set(path, present())
    path = location.pathname
    restoring = null
    if (isTrusted && places.get(path)?.scrollTop) restore(places.get(path))
    else mainArea().scrollTop = 0
  }, true)
}
