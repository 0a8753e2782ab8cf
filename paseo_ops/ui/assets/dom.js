// The small pieces that every component draws. Every string is appended as text, never as HTML.

const AGE_UNITS = Object.entries({ d: 86400, h: 3600, min: 60 })
const AGE_TICK_MS = 20000

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

export function el(tag, attributes, ...children) {
  const element = document.createElement(tag)
  for (const [name, value] of Object.entries(attributes)) if (value != null) element.setAttribute(name, value)
  element.append(...children.filter(Boolean))
  return element
}

export const icon = (name) => el("span", { class: "icon", "aria-hidden": true, translate: "no" }, name)
export const badge = (it) => it && el("span", { class: `badge ${it.tone}` }, it.icon && icon(it.icon), it.label)

export function ageText(at) {
  const seconds = Date.now() / 1000 - at
  const unit = AGE_UNITS.find(([, size]) => seconds >= size)
  return unit ? `${Math.floor(seconds / unit[1])} ${unit[0]} ago` : "just now"
}

function elapsedText(start) {
  const minutes = Math.floor((Date.now() / 1000 - start) / 60)
  if (minutes < 1) return "<1 min"
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`
}

const timeText = (at, running) => running ? elapsedText(at) : ageText(at)

export function age(at, running) {
  const title = new Date(at * 1000).toLocaleString()
  return at && el("time", { "data-at": at, class: running ? "running" : null, title }, timeText(at, running))
}

// Keeps the ages under `root` current until it has left the page, and then calls `gone`.
export function refreshAges(root, gone) {
  const timer = setInterval(() => {
    for (const time of root.querySelectorAll("time")) {
      time.textContent = timeText(time.dataset.at, time.matches(".running"))
    }
    if (root.isConnected) return
    clearInterval(timer)
    gone?.()
  }, AGE_TICK_MS)
}

export function button(it, attributes = {}, ...content) {
  if (!content.length) content = [it.label]
  if (it.href) {
    const target = it.href.startsWith("http") ? "_blank" : null
    if (it.href.startsWith("/_ops/")) {
      const download = { class: "button", role: "button", href: it.href, download: "" }
      return el("a", { ...download, ...attributes }, icon("download"), ...content)
    }
    const link = { class: "button", href: it.href, target, rel: "noreferrer" }
    return el("a", { ...link, ...attributes }, ...content, icon("open_in_new"))
  }
  const click = it.command ? { "data-click": JSON.stringify({ command: it.command, ids: it.ids }) } : { disabled: "" }
  return el("button", { class: "button", "aria-keyshortcuts": it.key, ...click, ...attributes }, ...content)
}

// Rebuilds an element only when its fields have changed, which keeps a click, the focus and a text selection alive.
export function fill(element, fields, draw) {
  const signature = JSON.stringify(fields ?? null)
  if (element.signature === signature) return
  const focused = [...element.children].indexOf(element.getRootNode().activeElement)
  element.signature = signature
  element.replaceChildren(...draw(fields).filter(Boolean))
  element.children[focused]?.focus({ preventScroll: true })
}
