// Draws the tiles and rows of paseo_ops/views/rows.py.

import * as cursor from "./cursor.js"
import { button, el, fill, icon, keepAgesTrue } from "./dom.js"
import * as marks from "./marks.js"
import { enrol } from "./lists.js"
import { newRow, updateRow } from "./row.js"

const SCREENFUL = 15
const TYPING = ["input", "keydown"]

function tile(it) {
  const content = [
    el("span", { class: "label" }, it.badge && el("span", { class: it.badge.tone }, icon(it.badge.icon)), it.label),
    el("span", { class: "value" }, it.value),
    it.hint && el("span", { class: "hint" }, it.hint),
  ]
  if (!it.select) return el("div", { class: "tile" }, ...content)
  return button(it.select, { class: "tile", "aria-pressed": !!it.pressed }, ...content)
}

class Board {
  constructor(parent, key) {
    this.key = key
    this.send = null
    this.rows = new Map()
    this.tiles = el("div", { class: "tiles" })
    this.list = el("ul", { class: "rows" })
    this.foot = el("div", { class: "foot" })
    this.root = el("div", {}, this.tiles, this.list, this.foot)
    parent.append(this.root)
    enrol(this)

    this.root.addEventListener("click", (event) => this.click(event))
    this.list.addEventListener("focusin", (event) => cursor.follow(event.target.closest("li.row")))
    this.list.addEventListener("pointermove", (event) => (this.pointerOver = event.pointerType === "mouse"))
    this.list.addEventListener("pointerleave", () => this.release())
    const typing = () => (this.pointerOver = false) // What a search or a key does must show at once.
    for (const type of TYPING) document.addEventListener(type, typing)
    keepAgesTrue(this.root, () => TYPING.forEach((type) => document.removeEventListener(type, typing)))
  }

  click(event) {
    const target = event.target.closest("button")
    const row = target?.closest("li")
    if (target?.dataset.click && event.detail < 2) this.send(JSON.parse(target.dataset.click))
    if (!row) return
    if ("mark" in target.dataset) marks.toggle(row, event.shiftKey)
    if ("menu" in target.dataset) row.toggleAttribute("data-open")
    if (target.closest(".menu")) row.removeAttribute("data-open")
  }

  release() {
    this.pointerOver = false
    this.draw(this.data)
  }

  draw(data) {
    // A row that moves under a resting pointer gets the wrong click, so only the person's own moves reorder them.
    const hold = this.pointerOver && data.moves === this.data?.moves
    const first = !this.data
    const restoreCursor = cursor.save(this)
    if (!first && data.marks_used !== this.data.marks_used) marks.clear()
    this.data = data
    const drawn = new Map([...this.rows.values()].map(({ row }) => [row.json, row]))
    let rows = data.rows.map((json) => drawn.get(json) ?? { ...JSON.parse(json), json })
    if (first && rows.length > SCREENFUL && !rows.some((row) => row.opened)) {
      rows = rows.slice(0, SCREENFUL) // The rest wait until these have been painted.
      requestAnimationFrame(() => setTimeout(() => this.draw(this.data), 50))
    }
    this.root.className = `board ${data.narrow ? "narrow" : ""} ${rows.some((row) => row.fold) ? "tree" : ""}`
    fill(this.tiles, data.tiles, (tiles) => JSON.parse(tiles).map(tile))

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
      if (element.row?.json !== row.json) updateRow(element, row)
      const there = this.list.children[place]
      if (there !== element) hold ? (held = true) : this.list.insertBefore(element, there)
    })
    fill(this.foot, { more: JSON.parse(data.more), empty: !this.rows.size && data.empty, held }, ({ more, empty }) => [
      more && button(more),
      empty && el("p", { class: "empty" }, empty),
      held && el("p", { class: "hint" }, "The order is held while the pointer is over the list."),
    ])
    restoreCursor()
    marks.drawBar()
    const opened = this.list.querySelector(".opened:not([inert])")
    if (opened && opened !== this.opened) {
      cursor.follow(opened)
      opened.scrollIntoView({ block: "nearest" })
    }
    this.opened = opened
  }
}

export default function ({ parentElement, data: [data], setTriggerValue }) {
  const board = (parentElement.board ??= new Board(parentElement, data.key))
  board.send = (click) => setTriggerValue("click", click)
  board.draw(data)
}
