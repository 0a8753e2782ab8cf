// Reruns its fragment when its topic has moved past the revision that the fragment drew.
// All the watchers of a tab share one poll, and none asks again before it was redrawn, so a slow server is not flooded.

import { pause } from "./dom.js"
import { isCovered } from "./overlay.js"
import { showFresh, showStale } from "./stale.js"

const PATIENCE_MS = 3000
const MOVE_PATIENCE_MS = 10000
const POLL_PATIENCE_MS = 10000
const BLIP_MS = 4000
const LONGEST_LAG_MS = 15000
const MOVERS = "[data-click], [data-testid=stPageLink-NavLink]"

const watchers = new Map()
let started = false
let latest = {}
let heardAt = Date.now()
let lost = false
let movedAt = 0
let drawnMoves, retry, signIn

// Streamlit batches widget changes with setTimeout(0) and reruns only the first one's fragment, so a click that came
// just after a watcher would be lost. This sends the watcher's batch at once, alone.
function sendAlone(trigger) {
  const { setTimeout } = window
  const flushes = []
  window.setTimeout = (flush) => flushes.push(flush)
  try {
    trigger()
  } finally {
    window.setTimeout = setTimeout
  }
  for (const flush of flushes) flush()
}

export const isMoving = () => Date.now() - movedAt < MOVE_PATIENCE_MS

function inUse() {
  for (const element of watchers.keys()) if (!element.isConnected) watchers.delete(element)
  // A hidden tab keeps only its title up to date.
  return [...watchers.values()].filter(({ topic }) => !document.hidden || topic === "summary")
}

function check() {
  const due = inUse().filter(({ topic, drawn, askedAt }) => latest[topic] > drawn && Date.now() - askedAt > PATIENCE_MS)
  clearTimeout(retry)
  // A request carries the URL that it came from, so it would undo a person's move that has not been drawn yet.
  if (due.length && (isMoving() || document.querySelector("[data-test-script-state=running]"))) {
    retry = setTimeout(check, 25)
    return
  }
  for (const watcher of due) {
    watcher.askedAt = Date.now()
    sendAlone(watcher.rerun)
  }
}

// The poll and Streamlit's socket are two connections, and either can hang while the other works.
function judgeFreshness() {
  const now = Date.now()
  if (lost) return now - heardAt > BLIP_MS && showStale("There is no connection to paseo-ops.", heardAt)
  const behind = inUse().filter(({ topic, drawn }) => (latest[topic] ?? drawn) !== drawn)
  for (const each of watchers.values()) each.behindSince = behind.includes(each) ? each.behindSince ?? now : null
  const since = Math.min(...behind.map((watcher) => watcher.behindSince))
  if (now - since < LONGEST_LAG_MS) return showFresh()
  showStale("paseo-ops has stopped redrawing this page.", since)
  // Only a new page gets a new socket. It waits for what a person is in the middle of.
  const typed = [...document.querySelectorAll("textarea")].some((field) => field.value)
  if (!isCovered() && !typed && now - since > LONGEST_LAG_MS + BLIP_MS) location.reload()
}

async function ask(topics) {
  const known = new URLSearchParams(Object.fromEntries(topics.map((topic) => [topic, latest[topic] ?? 0])))
  const response = await fetch(`/_ops/revisions?${known}`, { signal: AbortSignal.timeout(POLL_PATIENCE_MS) })
  if (response.status === 401) {
    location.replace(`/login?${new URLSearchParams({ next: location.pathname + location.search })}`)
    await new Promise(() => {})
  }
  if (!response.ok) throw Error(response.statusText)
  const now = response.headers.get("X-Sign-In") ?? ""
  if ((signIn ??= now) !== now) location.reload() // This browser has signed in as someone else.
  return await response.json()
}

async function poll() {
  for (;;) {
    const topics = document.hidden ? [] : inUse().map((watcher) => watcher.topic)
    try {
      latest = await ask(topics)
      heardAt = Date.now()
      lost = false
      check()
    } catch {
      latest = {} // A server that restarts counts from one again.
      lost = true
    }
    judgeFreshness()
    if (lost || !topics.length) await pause(lost ? 1000 : 2000)
  }
}

export function moveDrawn(moves) {
  if (moves !== drawnMoves) movedAt = 0
  drawnMoves = moves
}

function start() {
  started = true
  document.addEventListener("visibilitychange", check)
  const moved = () => (movedAt = Date.now())
  const isMove = (event) =>
    event.detail < 2 && !event.ctrlKey && !event.metaKey && event.composedPath()[0].closest?.(MOVERS)
  document.addEventListener("click", (event) => isMove(event) && moved(), true)
  window.addEventListener("popstate", moved)
  poll()
}

export default function ({ parentElement, data: [topic, drawn, moves], setTriggerValue }) {
  moveDrawn(moves)
  // Only the browser knows that a dialog was dismissed.
  const rerun = () => setTriggerValue("stale", isCovered() ? "under a dialog" : "in view")
  watchers.set(parentElement, { topic, drawn, askedAt: 0, rerun })
  if (!started) start()
  check()
}
