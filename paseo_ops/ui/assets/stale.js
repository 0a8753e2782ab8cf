// Says when the page has lost the server, so that old rows are never taken for the present. It also keeps the tab's
// title, whose count is unknown then.

import { ageText, el } from "./dom.js"
import { dismissConnectionError, holdTitle } from "./streamlit.js"

function warning(heading, className) {
  const text = el("span", {})
  const reload = Object.assign(el("button", {}, "Reload"), { onclick: () => location.reload() })
  const box = el("div", { class: className, role: "alert" }, el("strong", {}, heading), text, reload)
  return Object.assign(box, {
    say: (words) => (text.textContent = words, box.isConnected || document.body.append(box)),
  })
}

const stale = warning("Not up to date. ", "ops-warning ops-stale")
export const unanswered = warning("No answer. ", "ops-warning")
let title = null

export function setTitle(count, rest) {
  title = { count, rest }
  const shown = stale.isConnected ? "?" : count
  holdTitle(shown ? `(${shown}) ${rest}` : rest)
}

function since(at) {
  const seconds = Math.round((Date.now() - at) / 1000)
  return seconds < 60 ? `${seconds} s ago` : ageText(at / 1000)
}

export function showStale(at) {
  dismissConnectionError()
  stale.say(`There is no connection to paseo-ops. What is shown is from ${since(at)}. It keeps trying.`)
  // A CSS variable is inherited by the components' shadow DOM, which a selector cannot reach.
  document.body.style.setProperty("--ops-assurance", "hidden")
  if (title) setTitle(title.count, title.rest)
}

export function showFresh() {
  if (!stale.isConnected) return
  stale.remove()
  document.body.style.removeProperty("--ops-assurance")
  if (title) setTitle(title.count, title.rest)
}
