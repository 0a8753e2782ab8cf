// Draws the tiles and rows of paseo_ops/views/rows.py. Every string is appended as text, never as HTML.

const AGE_UNITS = [[86400, "d"], [3600, "h"], [60, "min"]]
const AGE_TICK_MS = 20000
const SCREENFUL = 15
const RAILS = { "|": "pass", "+": "branch", L: "end", " ": "blank" }

function el(tag, attributes, ...children) {
  const element = document.createElement(tag)
  for (const [name, value] of Object.entries(attributes)) if (value != null) element.setAttribute(name, value)
  element.append(...children.filter(Boolean))
  return element
}

const icon = (name) => el("span", { class: "icon", "aria-hidden": true, translate: "no" }, name)
const badge = (it) => it && el("span", { class: `badge ${it.tone}` }, icon(it.icon), it.label)

function ageText(at) {
  const seconds = Date.now() / 1000 - at
  const unit = AGE_UNITS.find(([size]) => seconds >= size)
  return unit ? `${Math.floor(seconds / unit[0])} ${unit[1]} ago` : "just now"
}

const age = (at) => at && el("time", { "data-at": at, title: new Date(at * 1000).toLocaleString() }, ageText(at))

function button(it, attributes = {}, ...content) {
  if (!content.length) content = [it.label]
  if (it.href) {
    const target = it.href.startsWith("http") ? "_blank" : null
    return el("a", { class: "button", href: it.href, target, rel: "noreferrer" }, ...content, icon("open_in_new"))
  }
  const click = it.command ? { "data-click": JSON.stringify([it.command, ...(it.ids ?? [])]) } : { disabled: "" }
  return el("button", { class: "button", ...click, ...attributes }, ...content)
}

function tile(it) {
  const content = [
    el("span", { class: "label" }, it.badge && el("span", { class: it.badge.tone }, icon(it.badge.icon)), it.label),
    el("span", { class: "value" }, it.value),
    it.hint && el("span", { class: "hint" }, it.hint),
  ]
  if (!it.select) return el("div", { class: "tile" }, ...content)
  return button(it.select, { class: "tile", "aria-pressed": !!it.pressed }, ...content)
}

function block(it) {
  const heading = el("div", { class: "heading-line" }, badge(it.badge), el("b", {}, it.heading), age(it.at))
  return el(
    "div",
    { class: "block" },
    heading,
    it.text && el("div", { class: "text" }, it.text),
    it.button && button(it.button),
  )
}

// The parts of a row: the fields that each shows, and how. Only a part that changed is rebuilt, which keeps a click,
// the focus and a text selection alive while the rest of the row moves on.
const PARTS = {
  rails: [(row) => row.rails, (rails = "") => [...rails].map((mark) => el("span", { class: RAILS[mark] }))],
  lead: [
    ({ fold, folded, tick, ticked, title }) => ({ fold, folded, tick, ticked, title }),
    ({ fold, folded, tick, ticked, title }) => [
      fold &&
      button(
        fold,
        { class: "bare", "aria-label": fold.label, "aria-expanded": !folded },
        icon(folded ? "chevron_right" : "expand_more"),
      ),
      tick &&
      button(
        tick,
        { class: "bare", role: "checkbox", "aria-checked": !!ticked, "aria-label": title },
        icon(ticked ? "check_box" : "check_box_outline_blank"),
      ),
    ],
  ],
  name: [
    ({ title, select, opened }) => ({ title, select, opened }),
    ({ title, select, opened }) => [
      select
        ? button(select, { class: "title", "aria-expanded": !!opened }, title)
        : el("span", { class: "title" }, title),
    ],
  ],
  state: [(row) => row.badge, (it) => [badge(it)]],
  facts: [
    ({ facts, at, at_label }) => ({ facts, at, at_label }),
    ({ facts = [], at, at_label }) => [
      ...facts.filter(Boolean).map((fact) => el("span", {}, fact)),
      at && el("span", {}, at_label && `${at_label} `, age(at)),
    ],
  ],
  notes: [
    (row) => row.notes,
    (notes = []) => notes.map((it) => el("div", { class: `note ${it.tone ?? ""} ${it.code ? "code" : ""}` }, it.text)),
  ],
  figure: [(row) => row.figure, (figure) => [figure]],
  actions: [
    (row) => row.buttons,
    (buttons = []) => [
      ...buttons.filter((it) => it.prominent).map((it) =>
        button(it, it.command === "answer" ? { class: "button primary" } : {})
      ),
      buttons.some((it) => !it.prominent) &&
      el("button", { class: "bare", "data-menu": "", "aria-label": "More actions" }, icon("more_horiz")),
    ],
  ],
  menu: [(row) => row.buttons, (buttons = []) => buttons.filter((it) => !it.prominent).map((it) => button(it))],
  blocks: [(row) => row.blocks, (blocks = []) => blocks.map(block)],
}

function fill(element, fields, draw) {
  const signature = JSON.stringify(fields ?? null)
  if (element.signature === signature) return
  const focused = [...element.children].indexOf(element.getRootNode().activeElement)
  element.signature = signature
  element.replaceChildren(...draw(fields).filter(Boolean))
  element.children[focused]?.focus({ preventScroll: true })
}

function newRow(id) {
  const parts = Object.fromEntries(Object.keys(PARTS).map((name) => [name, el("div", { class: name })]))
  const main = el(
    "div",
    { class: "main" },
    el("div", { class: "top" }, parts.name, parts.state),
    parts.facts,
    parts.notes,
  )
  const line = el("div", { class: "line" }, main, el("div", { class: "side" }, parts.figure, parts.actions))
  const body = el("div", { class: "body" }, line, parts.menu, parts.blocks)
  return Object.assign(el("li", { "data-id": id }, parts.rails, parts.lead, body), { parts })
}

function update(element, row) {
  element.json = row.json
  element.className = `row ${row.style ?? ""} ${row.opened ? "opened" : ""} ${row.ticked ? "ticked" : ""}`
  for (const [name, [pick, draw]] of Object.entries(PARTS)) fill(element.parts[name], pick(row), draw)
}

class Board {
  constructor(parent) {
    this.rows = new Map()
    this.tiles = el("div", { class: "tiles" })
    this.list = el("ul", { class: "rows" })
    this.foot = el("div", { class: "foot" })
    this.root = el("div", {}, this.tiles, this.list, this.foot)
    parent.append(this.root)

    this.root.addEventListener("click", (event) => this.click(event))
    this.list.addEventListener("pointermove", (event) => (this.pointerOver = event.pointerType === "mouse"))
    this.list.addEventListener("pointerleave", () => this.release())
    const typing = () => (this.pointerOver = false) // What is typed into a search must show at once.
    document.addEventListener("input", typing)
    const timer = setInterval(() => {
      for (const time of this.root.querySelectorAll("time")) time.textContent = ageText(time.dataset.at)
      if (this.root.isConnected) return
      clearInterval(timer)
      document.removeEventListener("input", typing)
    }, AGE_TICK_MS)
  }

  click(event) {
    const target = event.target.closest("button")
    const row = target?.closest("li")
    if (target?.dataset.click && event.detail < 2) this.send(JSON.parse(target.dataset.click))
    if (row) {
      target.closest(".menu")
        ? row.removeAttribute("data-open")
        : "menu" in target.dataset && row.toggleAttribute("data-open")
    }
  }

  release() {
    this.pointerOver = false
    this.draw(this.data)
  }

  draw(data) {
    // A row that moves under a resting pointer gets the wrong click, so only the person's own moves reorder them.
    const hold = this.pointerOver && data.moves === this.data?.moves
    const first = !this.data
    this.data = data
    let rows = data.rows.map((json) => ({ ...JSON.parse(json), json }))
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
      if (element.json !== row.json) update(element, row)
      const there = this.list.children[place]
      if (there !== element) hold ? (held = true) : this.list.insertBefore(element, there)
    })
    fill(this.foot, { more: JSON.parse(data.more), empty: !this.rows.size && data.empty, held }, ({ more, empty }) => [
      more && button(more),
      empty && el("p", { class: "empty" }, empty),
      held && el("p", { class: "hint" }, "The order is held while the pointer is over the list."),
    ])
    if (first) this.list.querySelector(".opened")?.scrollIntoView({ block: "nearest" })
  }
}

export default function ({ parentElement, data: [data], setTriggerValue }) {
  const board = (parentElement.board ??= new Board(parentElement))
  board.send = (click) => setTriggerValue("click", click)
  board.draw(data)
}
