// The sidebar's links and the tab's title, from paseo_ops/views/sidebar.py.

import { Board } from "./board.js"
import { el, fill, icon } from "./dom.js"
import { unwatch, watch } from "./feed.js"
import { setTitle } from "./stale.js"
import { drawPageLinks, link } from "./top_bar.js"

class Sidebar {
  constructor(parent) {
    this.pages = el("div", {})
    this.memory = link("/memory", { class: "memory" })
    this.toggle = el("button", { hidden: "" })
    this.nav = el("nav", { "aria-label": "Pages" }, this.pages, this.memory, this.toggle)
    parent.append(this.nav)
    this.crews = new Board(parent, { key: "crews", narrow: true })
    this.open = false
    this.content = this.page = this.title = null
    this.toggle.onclick = () => {
      this.open = !this.open
      this.draw()
    }
  }

  draw() {
    const { pages, memory, crews, count } = this.content ?? {}
    if (!pages) return
    drawPageLinks(this.pages, pages, this.page)
    this.memory.hidden = !memory
    fill(this.memory, memory, (text) => [text])
    this.toggle.hidden = !crews
    this.toggle.ariaExpanded = `${this.open}`
    fill(this.toggle, [crews, this.open], ([text, open]) => [icon(open ? "expand_more" : "chevron_right"), text])
    setTitle(count, this.title)

    // Closed, the list costs nothing when the fleet changes.
    if (this.open && crews) watch(this.crews.root, ["active_crews", []], (...update) => this.crews.draw(...update))
    else {
      unwatch(this.crews.root)
      this.crews.draw({}, true)
    }
  }
}

export default function ({ parentElement, data: [page, title] }) {
  const sidebar = (parentElement.sidebar ??= new Sidebar(parentElement))
  Object.assign(sidebar, { page, title }).draw()
  const draw = (content) => Object.assign(sidebar, { content }).draw()
  return watch(parentElement, ["navigation", []], draw, { whileHidden: true })
}
