// What every page has: the delivery of clicks to the server, the keys, the palette, the help and the Copy buttons.
import * as clicks from "./clicks.js"
import * as cursor from "./cursor.js"
import * as help from "./help.js"
import * as keyboard from "./keyboard.js"
import * as marks from "./marks.js"
import * as palette from "./palette.js"
import * as receipts from "./receipts.js"
import * as rescue from "./rescue.js"
import { restoreScrollOnBack } from "./scroll.js"
import { fixStreamlit } from "./streamlit.js"

const COPIED_MS = 1500

async function copy(button) {
  const code = button.nextElementSibling
  // Over plain HTTP from another machine, a browser has no clipboard API.
  if (navigator.clipboard) await navigator.clipboard.writeText(code.textContent)
  else {
    getSelection().selectAllChildren(code)
    document.execCommand("copy")
  }
  button.textContent = "Copied"
  setTimeout(() => (button.textContent = "Copy"), COPIED_MS)
}

// A tab that outlives an upgrade would have two sets of scripts, each with its own listeners.
if ((window.paseoOpsScripts ??= import.meta.url) !== import.meta.url) location.reload()

fixStreamlit(cursor.selected)
keyboard.listen()
rescue.listen()
restoreScrollOnBack()
document.addEventListener("click", (event) => {
  const [target] = event.composedPath()
  if (target.matches?.(".code-block > .copy")) copy(target)
  const opens = event.target.closest?.("[data-opens]")?.dataset.opens
  if (opens) ({ palette, help })[opens].open()
})

export default function ({ parentElement, data: [data], setTriggerValue }) {
  for (const { box } of [palette, help, rescue, receipts]) {
    if (box.parentNode !== parentElement) parentElement.append(box)
  }
  help.draw(data.keys)
  receipts.add(data.receipts)
  marks.clearIfUsed(data.marks_used)
  clicks.receive(data, setTriggerValue)
}
