// The sidebar's links, from paseo_ops/views/sidebar.py. Streamlit's own would hold up each page's first row.

import { badge, el, fill, icon } from "./dom.js"

// Streamlit turns to the page that the address names whenever the history moves, as it does for Back.
function follow(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return
  event.preventDefault()
  history.pushState(null, "", event.currentTarget.href)
  dispatchEvent(new PopStateEvent("popstate"))
}

function link(href, attributes = {}) {
  return Object.assign(el("a", { href, "data-page": "", ...attributes }), { onclick: follow })
}

function build(parent, pages) {
  const links = pages.map(({ path }) => link(path))
  const memory = link("/memory", { class: "memory" })
  const crews = el("button", {})
  parent.append(el("nav", { "aria-label": "Pages" }, ...links, memory, crews))
  return { links, memory, crews }
}

export default function ({ parentElement, data: [json], setTriggerValue }) {
  const sidebar = JSON.parse(json)
  const { links, memory, crews } = (parentElement.parts ??= build(parentElement, sidebar.pages))
  sidebar.pages.forEach((page, place) => {
    links[place].ariaCurrent = page.current ? "page" : null
    fill(links[place], page, () => [icon(page.icon), page.title, badge(page.badge)])
  })
  fill(memory, sidebar.memory, (text) => [text])
  crews.hidden = !sidebar.crews
  crews.ariaExpanded = !!sidebar.crews_open
  crews.onclick = () => setTriggerValue("crews", sidebar.crews_open ? "close" : "open")
  fill(
    crews,
    [sidebar.crews, sidebar.crews_open],
    ([text, open]) => [icon(open ? "expand_more" : "chevron_right"), text],
  )
}
