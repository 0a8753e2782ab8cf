// The reply box of an agent's page. Streamlit drops a field's text with the field, as on a look at the changes or the
// Inbox, so the tab keeps it. The box's key names the agent and counts its replies, so what was sent is not put back.

import { dialog, pause } from "./dom.js"

const KEY = "st-key-reply_text_"
const BOX = `[class*=${KEY}] textarea`
const LOOKS_MS = [0, 50, 250, 1000]
const drafts = new Map()
let last = null

const keyOf = (box) => [...box.closest(`[class*=${KEY}]`).classList].find((name) => name.startsWith(KEY))
const agentOf = (key) => key.replace(/_\d+$/, "")

// Streamlit gives a new field its empty default a moment after it has appeared, and no event tells of that.
async function putBack(box, key) {
  for (const wait of LOOKS_MS) {
    await pause(wait)
    if (box.value || !drafts.get(key)) continue
    // React takes no notice of a value that is set on the element itself.
    Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set.call(box, drafts.get(key))
    box.dispatchEvent(new Event("input", { bubbles: true }))
  }
}

function meet() {
  const box = document.querySelector(BOX)
  if (!box || box === last?.box || dialog()) return
  const key = keyOf(box)
  if (last && last.key !== key && agentOf(last.key) === agentOf(key)) {
    drafts.delete(last.key)
    if (!matchMedia("(pointer: coarse)").matches) box.focus({ preventScroll: true })
  }
  last = { box, key }
  putBack(box, key)
}

let keeping = false

export function keepDrafts() {
  if (keeping) return
  keeping = true
  document.addEventListener("input", ({ target }) => target.matches(BOX) && drafts.set(keyOf(target), target.value))
  new MutationObserver(meet).observe(document.body, { childList: true, subtree: true })
  const box = document.querySelector(BOX) // It may have been typed in before this script came.
  if (box) drafts.set(keyOf(box), box.value)
  meet()
}
