// The links that stay in reach while the sidebar is closed, from paseo_ops/views/sidebar.py.

import { followLink } from "./clicks.js"
import { badge, el, fill, icon } from "./dom.js"
import { watch } from "./feed.js"

const MAIN_PAGES = ["Inbox", "Crew", "Todos"]

export const link = (href, attributes = {}) =>
  Object.assign(el("a", { href, "data-page": "", ...attributes }), { onclick: followLink })

// A link keeps its element when its badge changes.
export function drawPageLinks(parent, pages, current) {
  fill(parent, pages.map((page) => page.path), (paths) => paths.map((path) => link(path)))
  pages.forEach((page, place) => {
    parent.children[place].ariaCurrent = page.title === current ? "page" : null
    fill(parent.children[place], page, () => [icon(page.icon), page.title, badge(page.badge)])
  })
}

export default function ({ parentElement, data: [current] }) {
  const bar = (parentElement.bar ??= parentElement.appendChild(el("nav", { class: "top-bar" })))
  bar.ariaLabel = "Main pages"
  const draw = (pages = bar.pages ?? []) => drawPageLinks(bar, bar.pages = pages, current)
  draw()
  return watch(
    parentElement,
    ["navigation", []],
    ({ pages }) => draw(pages?.filter((it) => MAIN_PAGES.includes(it.title))),
  )
}
