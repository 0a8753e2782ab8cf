// The tab's one connection for all that changes by itself. paseo_ops/ui/feed.py is the other end, and has the protocol.

import { showFresh, showStale } from "./stale.js"

const SILENCE_MS = 8000 // The server says something every three seconds.
const SIGNED_OUT = 1008

const slots = new Map() // By the element that shows each.
let socket, openedAt
let heardAt = Date.now()
let lastNumber = 0
let sendQueued = false

// Calls `draw(content, isNew)` at each change of a live view, for as long as `element` is on the page. `isNew` says that
// it is the first content for these arguments. Rows that have not changed stay the same objects.
export function watch(element, [view, args], draw, { whileHidden = false } = {}) {
  if (!slots.has(element)) slots.set(element, { number: ++lastNumber, rows: new Map(), order: [] })
  const slot = Object.assign(slots.get(element), { draw, whileHidden })
  const wanted = JSON.stringify([view, args])
  if (slot.wanted !== wanted) {
    Object.assign(slot, { wanted, request: [++lastNumber, view, args] })
    sendSoon()
  }
  // A component returns this to Streamlit, which also calls it when it has only been given new data.
  return () => setTimeout(() => element.isConnected || unwatch(element))
}

export function unwatch(element) {
  if (slots.delete(element)) sendSoon()
}

// Draws either a live view or static content, whichever Python gave the component.
export const show = (element, { live, still }, draw) => {
  if (live) return watch(element, live, draw)
  unwatch(element)
  draw(JSON.parse(still), true)
}

function sendSoon() {
  if (!sendQueued) queueMicrotask(send)
  sendQueued = true
}

function send() {
  sendQueued = false
  if (socket.readyState !== WebSocket.OPEN) return
  const shown = [...slots.values()].filter((slot) => slot.whileHidden || !document.hidden)
  socket.send(JSON.stringify(Object.fromEntries(shown.map((slot) => [slot.number, slot.request]))))
}

function apply(slot, { serial, problem, rows, fields = slot.fields, order = slot.order }) {
  const changed = new Map(rows)
  const known = new Map(order.map((id) => [id, changed.get(id) ?? slot.rows.get(id)]))
  Object.assign(slot, { fields, order, rows: known })
  if (serial !== slot.request[0]) return // It answers arguments that have changed since.
  const isNew = serial !== slot.drawnSerial
  slot.drawnSerial = serial
  slot.draw({ ...fields, problem, rows: [...known.values()] }, isNew)
}

function receive({ data }) {
  heardAt = Date.now()
  showFresh()
  const patches = JSON.parse(data)
  for (const slot of [...slots.values()]) {
    try {
      if (slot.number in patches) apply(slot, patches[slot.number])
    } catch (error) {
      reportError(error) // The other views go on.
    }
  }
  socket.send("")
}

// A browser hides why a WebSocket was refused, so a plain request asks whether the sign-in still holds.
async function closed({ code }) {
  const reply = code === SIGNED_OUT ? null : await fetch(location.pathname, { method: "HEAD" }).catch(() => null)
  if (code === SIGNED_OUT || reply?.status === 401) location.reload()
}

function connect() {
  if (socket) Object.assign(socket, { onmessage: null, onclose: null }).close()
  const zone = { zone: Intl.DateTimeFormat().resolvedOptions().timeZone, offset: `${new Date().getTimezoneOffset()}` }
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/_ops/feed?${new URLSearchParams(zone)}`)
  Object.assign(socket, { onopen: send, onmessage: receive, onclose: closed })
  openedAt = Date.now()
}

function checkConnection() {
  const now = Date.now()
  if (now - heardAt > SILENCE_MS) showStale(heardAt)
  if (socket.readyState === WebSocket.CLOSED || now - Math.max(heardAt, openedAt) > SILENCE_MS) connect()
}

connect()
setInterval(checkConnection, 1000)
document.addEventListener("visibilitychange", send)
