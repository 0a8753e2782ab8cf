// One row of paseo_ops/views/rows.py.

import { age, badge, button, el, fill, icon } from "./dom.js"

const RAILS = { "|": "pass", "+": "branch", L: "end", " ": "blank" }
const TONE_ICONS = { red: "error", orange: "warning", green: "check_circle", blue: "info" }

function note({ text, tone, code, quoted }) {
  if (code && text.includes("\n")) return el("div", { class: "note code output", tabindex: 0 }, text)
  const toneIcon = tone in TONE_ICONS && el("span", { class: tone }, icon(TONE_ICONS[tone]))
  return el("div", { class: `note ${code ? "code" : quoted ? "quoted" : ""}`, title: text }, toneIcon, text)
}

function menuItems(buttons = []) {
  const item = (it) => button(it, { class: it.dangerous ? "item dangerous" : "item", role: "menuitem", tabindex: -1 })
  const { safe = [], dangerous = [] } = Object.groupBy(buttons, (it) => it.dangerous ? "dangerous" : "safe")
  const items = [...safe.map(item), safe.length && dangerous.length && el("hr", {}), ...dangerous.map(item)]
  items.find(Boolean)?.setAttribute("autofocus", "")
  return items
}

function block(it) {
  const heading = el("div", { class: "heading-line" }, badge(it.badge), el("b", {}, it.heading), age(it.at))
  return el(
    "div",
    { class: "block" },
    heading,
    it.html
      ? Object.assign(el("div", { class: "text markup" }), { innerHTML: it.html })
      : it.text && el("div", { class: "text" }, it.text),
    it.button && button(it.button),
  )
}

// The parts of a row: the fields that each shows, and how. Only a part that changed is rebuilt.
const PARTS = {
  rails: [(row) => row.rails, (rails = "") => [...rails].map((rail) => el("span", { class: RAILS[rail] }))],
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
    ({ title, select, opened, style }) => ({ title, select, opened, style }),
    ({ title, select, opened, style }) => [
      select
        ? button(select, { class: "title", "aria-expanded": !!opened }, title)
        : style === "group"
        ? el("h2", {}, title)
        : el("span", { class: "title" }, title),
    ],
  ],
  state: [(row) => row.badge, (it) => [badge(it)]],
  facts: [(row) => row.facts, (facts = []) => facts.filter(Boolean).map((fact) => el("span", {}, fact))],
  notes: [(row) => row.notes, (notes = []) => notes.map(note)],
  when: [
    ({ at, at_label, running }) => ({ at, at_label, running }),
    ({ at, at_label, running }) => [at && at_label && `${at_label} `, age(at, running)],
  ],
  figure: [(row) => row.figure, (figure) => [figure]],
  actions: [
    (row) => row.buttons?.filter((it) => it.prominent),
    (buttons = []) => buttons.map((it) => button(it, it.primary ? { class: "button primary" } : {})),
  ],
  marker: [
    (row) => !!row.buttons?.some((it) => it.bulk),
    (markable) => [
      markable &&
      el("button", { class: "bare", "data-mark": "", "aria-label": "Mark this row", "aria-pressed": false }),
    ],
  ],
  menu: [(row) => row.buttons?.filter((it) => !it.prominent), menuItems],
  blocks: [(row) => row.blocks, (blocks = []) => blocks.map(block)],
}

export function newRow(id) {
  const parts = Object.fromEntries(Object.keys(PARTS).map((name) => [name, el("div", { class: name })]))
  const opens = { class: "bare", "data-menu": "", "aria-label": "More actions", "aria-haspopup": "menu" }
  const opener = Object.assign(el("button", opens, icon("more_horiz")), { popoverTargetElement: parts.menu })
  Object.assign(parts.menu, { popover: "auto", role: "menu", ariaLabel: "More actions" })
  const top = el("div", { class: "top" }, parts.name, parts.state, parts.facts)
  const line = el(
    "div",
    { class: "line" },
    el("div", { class: "main" }, top, parts.notes),
    parts.when,
    parts.figure,
    parts.actions,
    el("div", { class: "more" }, opener, parts.menu),
  )
  const body = el("div", { class: "body" }, line, parts.blocks)
  return Object.assign(el("li", { "data-id": id, tabindex: -1 }, parts.marker, parts.rails, parts.lead, body), {
    parts,
  })
}

export function updateRow(element, row) {
  element.row = row
  const states = { opened: row.opened, ticked: row.ticked, brief: row.select && !row.opened }
  element.className = ["row", row.style, ...Object.keys(states).filter((name) => states[name])].join(" ")
  for (const [name, [pick, draw]] of Object.entries(PARTS)) fill(element.parts[name], pick(row), draw)
}
