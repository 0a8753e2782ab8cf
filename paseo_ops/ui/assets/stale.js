// Says when the page has stopped following the server, so that old rows are never taken for the present.

import { ageText, dismiss, el } from "./dom.js"

const text = el("span", {})
const reload = el("button", {}, "Reload")
const banner = el("div", { class: "ops-stale", role: "alert" }, el("strong", {}, "Not up to date. "), text, reload)
reload.addEventListener("click", () => location.reload())
let title = null // The tab's own, while its count is replaced.

function since(at) {
  const seconds = Math.round((Date.now() - at) / 1000)
  return seconds < 60 ? `${seconds} s ago` : ageText(at / 1000)
}

// It asks whether you are connected to the internet, and covers the rows that the banner says are old.
function dismissStreamlitsNotice() {
  for (const each of document.querySelectorAll("[role=dialog]")) {
    if (each.textContent.startsWith("Connection error")) dismiss(each)
  }
}

export function showStale(cause, at) {
  dismissStreamlitsNotice()
  text.textContent = `${cause} What is shown is from ${since(at)}. It keeps trying.`
  if (!banner.isConnected) document.body.append(banner)
  // It is inherited by what the components draw, which a selector cannot reach.
  document.body.style.setProperty("--ops-assurance", "hidden")
  if (!title || !document.title.startsWith("(?)")) title = document.title
  document.title = title.replace(/^(\([^)]*\) )?/, "(?) ")
}

export function showFresh() {
  if (!banner.isConnected) return
  banner.remove()
  document.body.style.removeProperty("--ops-assurance")
  if (document.title.startsWith("(?)")) document.title = title
  title = null
}
