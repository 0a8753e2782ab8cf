// What every page has: the keys, the palette and the help.

import { listenForCopy } from "./copy.js"
import * as help from "./help.js"
import * as keyboard from "./keyboard.js"
import * as palette from "./palette.js"
import * as rescue from "./rescue.js"
import { fixStreamlit } from "./streamlit_fixes.js"
import { moveDrawn } from "./watch.js"

// A tab that outlives an upgrade would have two sets of scripts, each with its own listeners.
if ((window.paseoOpsScripts ??= import.meta.url) !== import.meta.url) location.reload()

fixStreamlit()
listenForCopy()
keyboard.listen()
rescue.listen()
document.addEventListener("click", (event) => {
  const opens = event.target.closest?.("[data-opens]")?.dataset.opens
  if (opens) ({ palette, help })[opens].open()
})

export default function ({ parentElement, data: [{ keys, found, moves }], setTriggerValue }) {
  for (const { box } of [palette, help, rescue]) if (box.parentNode !== parentElement) parentElement.append(box)
  help.draw(keys)
  palette.draw(found, setTriggerValue)
  moveDrawn(moves)
}
