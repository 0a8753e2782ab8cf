// Reruns its fragment when its topic has moved past the revision that the fragment drew.
// All the watchers of a tab share one poll, and none asks again before it was redrawn, so a slow server is not flooded.

const PATIENCE_MS = 5000
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

function check(shared) {
  for (const [element, watcher] of shared.watchers) {
    if (!element.isConnected) {
      shared.watchers.delete(element)
      continue
    }
    // A hidden tab keeps only its title up to date.
    const wanted = !document.hidden || watcher.topic === "summary"
    if (wanted && shared.latest[watcher.topic] > watcher.drawn && Date.now() - watcher.askedAt > PATIENCE_MS) {
      watcher.askedAt = Date.now()
      watcher.rerun()
    }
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

export default function ({ parentElement, data: [topic, drawn], setTriggerValue }) {
  const first = !window.paseoOpsWatch
  const shared = (window.paseoOpsWatch ??= { watchers: new Map(), latest: {} })
  // Only the browser knows that a dialog was dismissed.
  const rerun = () => setTriggerValue("stale", document.querySelector("[role=dialog]") ? "under a dialog" : "in view")
  shared.watchers.set(parentElement, { topic, drawn, askedAt: 0, rerun })
  if (first) {
    document.addEventListener("visibilitychange", () => check(shared))
    poll(shared)
  }
  check(shared)
}
