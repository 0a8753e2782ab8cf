// One row of paseo_ops/views/rows.py.

import { age, badge, button, el, fill, icon } from "./dom.js"

const RAILS = { "|": "pass", "+": "branch", L: "end", " ": "blank" }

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
  state: [(row) => [row.badge, row.todo_badge], (badges) => badges.map(badge)],
  facts: [
    ({ facts, at, at_label }) => ({ facts, at, at_label }),
    ({ facts = [], at, at_label }) => [
      ...facts.filter(Boolean).map((fact) => el("span", {}, fact)),
      at && el("span", {}, at_label && `${at_label} `, age(at)),
    ],
  ],
  notes: [
    (row) => row.notes,
    (notes = []) =>
      notes.map((it) =>
        el("div", { class: `note ${it.tone ?? ""} ${it.code ? "code" : it.quoted ? "quoted" : ""}` }, it.text)
      ),
  ],
  figure: [(row) => row.figure, (figure) => [figure]],
  actions: [
    (row) => row.buttons,
    (buttons = []) => [
      ...buttons.filter((it) => it.prominent).map((it) => button(it, it.primary ? { class: "button primary" } : {})),
      buttons.some((it) => !it.prominent) &&
      el("button", { class: "bare", "data-menu": "", "aria-label": "More actions" }, icon("more_horiz")),
    ],
  ],
  marker: [
    (row) => !!row.buttons?.some((it) => it.bulk),
    (markable) => [
      markable &&
      el("button", { class: "bare", "data-mark": "", "aria-label": "Mark this row", "aria-pressed": false }),
    ],
  ],
  menu: [(row) => row.buttons, (buttons = []) => buttons.filter((it) => !it.prominent).map((it) => button(it))],
  blocks: [(row) => row.blocks, (blocks = []) => blocks.map(block)],
}

export function newRow(id) {
  const parts = Object.fromEntries(Object.keys(PARTS).map((name) => [name, el("div", { class: name })]))
  const main = el(
    "div",
    { class: "main" },
    el("div", { class: "top" }, parts.name, parts.state),
    parts.facts,
    parts.notes,
  )
  const line = el(
    "div",
    { class: "line" },
    main,
    el("div", { class: "side" }, parts.figure, parts.actions, parts.marker),
  )
  const body = el("div", { class: "body" }, line, parts.menu, parts.blocks)
  return Object.assign(el("li", { "data-id": id, tabindex: -1 }, parts.rails, parts.lead, body), { parts })
}

export function updateRow(element, row) {
  element.row = row
  element.className = `row ${row.style ?? ""} ${row.opened ? "opened" : ""} ${row.ticked ? "ticked" : ""}`
  for (const [name, [pick, draw]] of Object.entries(PARTS)) fill(element.parts[name], pick(row), draw)
}
