// The reply box of an agent's page. Streamlit drops a field's text with the field, as on a look at the changes or the
// Inbox, so the tab keeps it. The box's key names the agent and counts its replies, so what was sent is not put back.

import { pause } from "./dom.js"
import { dialog, fieldsKeyed, keyOf, onPageChange, typeInto } from "./streamlit.js"

const BOX = fieldsKeyed("reply_text_")
const RETRIES_MS = [0, 50, 250, 1000]
const drafts = new Map()
let last = null

const agentOf = (key) => key.replace(/_\d+$/, "")

// Streamlit gives a new field its empty default a moment after it has appeared, and no event tells of that.
async function restoreDraft(box, key) {
  for (const wait of RETRIES_MS) {
    await pause(wait)
    if (!box.value && drafts.get(key)) typeInto(box, drafts.get(key))
  }
}

function attachToBox() {
  const box = document.querySelector(BOX)
  if (!box || box === last?.box || dialog() || box.closest("[inert]")) return
  const key = keyOf(box)
  if (last && last.key !== key && agentOf(last.key) === agentOf(key)) {
    drafts.delete(last.key)
    if (!matchMedia("(pointer: coarse)").matches) box.focus({ preventScroll: true })
  }
  last = { box, key }
  restoreDraft(box, key)
}

let keeping = false

export function keepDrafts() {
  if (keeping) return
  keeping = true
  document.addEventListener("input", ({ target }) => target.matches(BOX) && drafts.set(keyOf(target), target.value))
  onPageChange(attachToBox)
  const box = document.querySelector(BOX) // It may have been typed in before this script came.
  if (box) drafts.set(keyOf(box), box.value)
  attachToBox()
}
