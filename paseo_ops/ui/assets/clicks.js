// Takes clicks on controls to paseo_ops/ui/shell.py, one at a time and only while Streamlit is at rest. Streamlit merges
// or drops requests that meet, and each carries the URL that it came from, which would undo the click before it.

import { isCovered } from "./overlay.js"
import { unanswered } from "./stale.js"
import { isAtRest, isConnected, turnTo } from "./streamlit.js"

const POLL_MS = 15
const RESEND_MS = 1000
const MAX_TRIES = 10
const AFTERMATH_MS = 500

const waiting = [] // Each has a `click`, or an `address` to turn to.
let lastNumber = Date.now()
let trigger, fullRuns, pollTimer
let aftermath = null
let pointerIsDown = false

const isPending = () => waiting.length > 0
// Whether a click is pending or just answered, so that a change now counts as the person's own.
export const hasJustActed = () => isPending() || aftermath !== null
export const isQuiet = () => !isPending() && !pointerIsDown && isAtRest() && !isCovered()

function enqueue(entry) {
  waiting.push({ ...entry, number: ++lastNumber, tries: 0 })
  deliver()
}

export const sendClick = (click) => enqueue({ click })
export const press = ({ command, ids = [] }) => sendClick({ control: command, ids })

// Follows a link to a page of this app. A click with a modifier key is left to the browser.
export function followLink(event, isFollowedAlready = false) {
  if (event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return
  event.preventDefault()
  if (!isFollowedAlready) enqueue({ address: event.currentTarget.href })
}

function deliver() {
  clearTimeout(pollTimer)
  while (waiting[0]?.address) turnTo(waiting.shift().address)
  const [next] = waiting
  if (!next) return
  if (!isConnected() || (next.tries >= MAX_TRIES && !next.resend)) return giveUp()
  if (trigger && isAtRest() && !next.resend) {
    next.tries += 1
    next.resend = setTimeout(() => (next.resend = null), RESEND_MS)
    trigger("click", { number: next.number, full_runs: fullRuns, click: next.click })
  }
  pollTimer = setTimeout(deliver, POLL_MS)
}

// A click that took effect much later would surprise the person.
function giveUp() {
  waiting.length = 0
  unanswered.say("Your last click did not get through. Try it again, or load the page again.")
}

// Takes the server's answer to a click. Called at each run of the component.
export function receive({ answer, full_runs }, setTriggerValue) {
  const [next] = waiting
  if (next && answer?.number === next.number) {
    // Drop later clicks if the page changed under them. Keys may even be the start of a message for the dialog.
    waiting.splice(0, answer.address || answer.opened_dialog ? Infinity : 1)
    if (answer.address) turnTo(answer.address)
    unanswered.remove()
    clearTimeout(aftermath)
    aftermath = setTimeout(() => (aftermath = null), AFTERMATH_MS)
  } else if (next && full_runs !== fullRuns) {
    clearTimeout(next.resend) // The server ignores a click from before its last full run.
    next.resend = null
  }
  ;[trigger, fullRuns] = [setTriggerValue, full_runs]
  deliver()
}

for (const type of ["pointerdown", "pointerup", "pointercancel", "pointermove"]) {
  document.addEventListener(type, (event) => (pointerIsDown = event["buttons"] > 0), true)
}
