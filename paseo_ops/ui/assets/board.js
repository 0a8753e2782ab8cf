// Draws a Board of paseo_ops/views/rows.py.

import { followLink, hasJustActed, isQuiet, press } from "./clicks.js"
import * as cursor from "./cursor.js"
import { button, el, fill, icon, refreshAges } from "./dom.js"
import { show } from "./feed.js"
import * as marks from "./marks.js"
import { newRow, updateRow } from "./row.js"

const SCREENFUL = 15
const QUIET_POLL_MS = 200
const TYPING = ["input", "keydown"]

// A tile keeps its element when its count changes, or a click that spans the change would be lost.
function drawTiles(parent, tiles) {
  const frame = (select) => select ? button(select, { class: "tile" }) : el("div", { class: "tile" })
  fill(parent, tiles.map((it) => it.select), (selects) => selects.map(frame))
  tiles.forEach((it, place) => {
    const element = parent.children[place]
    if (it.select) element.ariaPressed = !!it.pressed
    element.classList.toggle("zero", it.value === "0" && !it.pressed)
    fill(element, it, () => [
      el("span", { class: "label" }, it.badge && el("span", { class: it.badge.tone }, icon(it.badge.icon)), it.label),
      el("span", { class: "value" }, it.value),
      it.hint && el("span", { class: "hint" }, it.hint),
    ])
  })
}

const buttons = (all = []) => all.map((it) => button(it, it.primary ? { class: "button primary" } : {}))

function notice({ text, tone, heading, buttons: offered = [] }) {
  const role = tone === "red" ? "alert" : "note"
  const box = el("p", { class: `notice ${tone}`, role }, heading && el("strong", {}, heading, " "), text)
  return el("div", {}, box, el("div", { class: "toolbar" }, ...buttons(offered)))
}

const pageLink = (it) => Object.assign(el("a", { href: it.href }, icon(it.icon), it.label), { onclick: followLink })

// The parts above the tiles. Each is rebuilt alone, so that a caption that changes does not replace a pressed button.
const HEAD = {
  title: (text) => [text && el("h1", {}, text)],
  heading: (text) => [text && el("h2", {}, text)],
  count: (count) => [count && el("span", { class: "count" }, count.toLocaleString("en"))],
  buttons,
  caption: (text) => [text && aside(text)],
  notices: (all = []) => all.map(notice),
  problem: (text) => [text && notice({ text, tone: "red", heading: "" })],
}

const aside = (text) => el("p", { class: "aside" }, text)

export class Board {
  constructor(parent, { key, narrow = false, page_size = 0 }) {
    this.key = key
    this.narrow = narrow
    this.pageSize = page_size
    this.rows = new Map()
    this.parts = Object.fromEntries(Object.keys(HEAD).map((name) => [name, el("div", { class: "part" })]))
    const { title, heading, count, buttons, caption, notices, problem } = this.parts
    const toolbar = el("div", { class: "toolbar" }, heading, count, buttons, caption)
    this.head = el("div", { class: "top-part" }, title, toolbar, notices, problem)
    this.tiles = el("div", { class: "tiles" })
    this.columns = el("div", { class: "columns", "aria-hidden": true })
    this.list = el("ul", { class: "rows" })
    this.foot = el("div", { class: "foot" })
    this.end = el("div", { class: "end-part" })
    this.root = el("div", {}, this.head, this.tiles, this.columns, this.list, this.foot, this.end)
    parent.append(this.root)
    cursor.register(this)
    this.flagIfBlank()

    this.root.addEventListener("click", (event) => this.click(event))
    this.list.addEventListener("focusin", (event) => cursor.follow(event.target.closest("li.row")))
    this.list.addEventListener("pointermove", (event) => (this.pointerOver = event.pointerType === "mouse"))
    this.list.addEventListener("pointerleave", () => this.release())
    const typing = () => (this.pointerOver = false) // What a search or a key does must show at once.
    for (const type of TYPING) document.addEventListener(type, typing)
    refreshAges(this.root, () => TYPING.forEach((type) => document.removeEventListener(type, typing)))
  }

  click(event) {
    const target = event.target.closest("button, a")
    target?.closest(".menu")?.togglePopover(false)
    if (target?.dataset.click && event.detail < 2) press(JSON.parse(target.dataset.click))
    if (target?.matches("[data-mark]")) marks.toggle(target.closest("li"), event.shiftKey)
  }

  // Flags an empty board, so that page.css leaves no gap for it. The sidebar's shares its component with the links.
  flagIfBlank() {
    if (!this.narrow) {
      this.root.getRootNode().host.toggleAttribute("data-blank", !this.rows.size && !this.root.textContent)
    }
  }

  release() {
    this.pointerOver = false
    this.draw(this.content)
  }

  // Presses `auto_press` once, when the page is quiet, unless it has been withdrawn in the meantime.
  autoPress() {
    clearTimeout(this.quietTimer)
    const wanted = this.content.auto_press
    if (!wanted) this.pressed = null
    if (!wanted || this.pressed === JSON.stringify(wanted) || !this.root.isConnected) return
    if (isQuiet()) {
      this.pressed = JSON.stringify(wanted)
      press(wanted)
    } else this.quietTimer = setTimeout(() => this.autoPress(), QUIET_POLL_MS)
  }

  draw(content, isNew = false) {
    // A row that moves under a resting pointer gets the wrong click, so only the person's own moves reorder them.
    const hold = this.pointerOver && !isNew && !hasJustActed()
    const first = !this.content
    const restoreCursor = cursor.save(this)
    this.content = content
    let { rows = [], tiles = [], links, footnote } = content
    if (first && rows.length > SCREENFUL && !rows.some((row) => row.opened)) {
      rows = rows.slice(0, SCREENFUL) // The rest wait until these have been painted.
      requestAnimationFrame(() => setTimeout(() => this.draw(this.content), 50))
    }
    this.root.className = `board ${this.narrow ? "narrow" : ""} ${rows.some((row) => row.fold) ? "tree" : ""}`
    for (const [name, draw] of Object.entries(HEAD)) fill(this.parts[name], content[name], draw)
    drawTiles(this.tiles, tiles)
    fill(this.columns, rows.length ? content.columns : [], (names = []) => names.map((name) => el("span", {}, name)))
    fill(this.end, [links, footnote], () => [
      links && el("div", { class: "links" }, ...links.map(pageLink)),
      footnote && aside(footnote),
    ])

    const wanted = new Set(rows.map((row) => row.id))
    for (const [id, element] of this.rows) {
      element.inert = !wanted.has(id)
      if (element.inert && !hold) {
        element.remove()
        this.rows.delete(id)
      }
    }
    let held = false
    rows.forEach((row, place) => {
      if (!this.rows.has(row.id)) this.rows.set(row.id, this.list.appendChild(newRow(row.id)))
      const element = this.rows.get(row.id)
      if (element.row !== row) updateRow(element, row)
      const there = this.list.children[place]
      if (there !== element) hold ? (held = true) : this.list.insertBefore(element, there)
    })
    const more = Math.min(content.more ?? 0, this.pageSize)
    fill(this.foot, { more, empty: !this.rows.size && content.empty, held }, ({ empty }) => [
      more && button({ label: `Show ${more} more`, command: "more", ids: [this.key] }),
      empty && el("p", { class: "empty" }, empty),
      held && el("p", { class: "hint" }, "The order is held while the pointer is over the list."),
    ])
    this.flagIfBlank()
    restoreCursor()
    marks.drawBar()
    const opened = this.list.querySelector(".opened:not([inert])")
    if (opened && opened !== this.opened) {
      cursor.follow(opened)
      opened.scrollIntoView({ block: "nearest" })
    }
    this.opened = opened
    this.autoPress()
  }
}

export default function ({ parentElement, data: [data] }) {
  const board = (parentElement.board ??= new Board(parentElement, data))
  marks.clearIfUsed(data.marks_used)
  return show(parentElement, data, (content, isNew) => board.draw(content, isNew))
}
