// Receipts: outcomes with figures in them, which stay until they are dismissed. The tab stores them, so they outlast a reload.

import { el, icon } from "./dom.js"

const STORE = "paseo-ops:receipts"
const KEPT = 20

export const box = el("div", { class: "receipts", role: "status" })
// A dismissed one stays in the list, or the server's next run would bring it back.
const receipts = JSON.parse(sessionStorage.getItem(STORE) ?? "[]")

function save() {
  sessionStorage.setItem(STORE, JSON.stringify(receipts.slice(-KEPT)))
  draw()
}

// Only the newest is drawn, and dismissing it uncovers the one before.
function draw() {
  const open = receipts.filter((each) => !each.dismissed)
  const newest = open.at(-1)
  if (!newest) return box.replaceChildren()
  const text = el("details", {}, el("summary", {}, el("b", {}, `${newest.subject}: `), newest.message))
  const dismiss = el("button", { class: "bare", "aria-label": "Dismiss" }, icon("close"))
  dismiss.addEventListener("click", () => {
    newest.dismissed = true
    save()
    box.querySelector("button")?.focus()
  })
  box.replaceChildren(
    icon("check_circle"),
    text,
    open.length > 1 ? el("small", {}, `+${open.length - 1}`) : "",
    dismiss,
  )
}

export function add(sent) {
  const fresh = sent.filter(({ token }) => !receipts.some((each) => each.token === token))
  receipts.push(...fresh)
  if (fresh.length) save()
}

draw()
