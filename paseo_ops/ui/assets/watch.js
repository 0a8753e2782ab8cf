// Reruns its fragment when its topic has moved past the revision that the fragment drew.
// All the watchers of a tab share one poll, and none asks again before it was redrawn, so a slow server is not flooded.

const PATIENCE_MS = 3000
const MOVE_PATIENCE_MS = 10000
const MOVERS = "[data-click], [data-testid=stPageLink-NavLink]"
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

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

function check(shared) {
  for (const element of shared.watchers.keys()) if (!element.isConnected) shared.watchers.delete(element)
  const due = [...shared.watchers.values()].filter(
    ({ topic, drawn, askedAt }) =>
      // A hidden tab keeps only its title up to date.
      (!document.hidden || topic === "summary") && shared.latest[topic] > drawn && Date.now() - askedAt > PATIENCE_MS,
  )
  clearTimeout(shared.retry)
  // A request carries the URL that it came from, so it would undo a person's move that has not been drawn yet.
  const moving = Date.now() - shared.movedAt < MOVE_PATIENCE_MS
  if (due.length && (moving || document.querySelector("[data-test-script-state=running]"))) {
    shared.retry = setTimeout(check, 25, shared)
    return
  }
  for (const watcher of due) {
    watcher.askedAt = Date.now()
    sendAlone(watcher.rerun)
  }
}

async function poll(shared) {
  for (;;) {
    const topics = document.hidden ? [] : [...shared.watchers.values()].map((watcher) => watcher.topic)
    const known = new URLSearchParams(Object.fromEntries(topics.map((topic) => [topic, shared.latest[topic] ?? 0])))
    try {
      const response = await fetch(`/_ops/revisions?${known}`)
      if (response.status === 401) {
        return location.assign(`/login?${new URLSearchParams({ next: location.pathname + location.search })}`)
      }
      shared.latest = await response.json()
      check(shared)
      if (!topics.length) await pause(2000)
    } catch {
      shared.latest = {} // A server that restarts counts from one again.
      await pause(1000)
    }
  }
}

export default function ({ parentElement, data: [topic, drawn, moves], setTriggerValue }) {
  const first = !window.paseoOpsWatch
  const shared = (window.paseoOpsWatch ??= { watchers: new Map(), latest: {}, moves })
  if (moves !== shared.moves || first) Object.assign(shared, { moves, movedAt: 0 })
  // Only the browser knows that a dialog was dismissed.
  const rerun = () => setTriggerValue("stale", document.querySelector("[role=dialog]") ? "under a dialog" : "in view")
  shared.watchers.set(parentElement, { topic, drawn, askedAt: 0, rerun })
  if (first) {
    document.addEventListener("visibilitychange", () => check(shared))
    const moved = () => (shared.movedAt = Date.now())
    const isMove = (event) =>
      event.detail < 2 && !event.ctrlKey && !event.metaKey && event.composedPath()[0].closest?.(MOVERS)
    document.addEventListener("click", (event) => isMove(event) && moved(), true)
    window.addEventListener("popstate", moved)
    poll(shared)
  }
  check(shared)
}
