// The list of keys, from paseo_ops/views/controls/control.py.

import { el, fill, icon } from "./dom.js"
import { overlay } from "./overlay.js"

const groups = el("div", { class: "groups" })
const close = el("button", { class: "bare", "aria-label": "Close" }, icon("close"))
export const { box, open } = overlay("Keys", el("div", { class: "help" }, el("h2", {}, "Keys", close), groups))
close.addEventListener("click", () => box.close())

const line = ([key, does]) => [el("dt", {}, el("kbd", {}, key)), el("dd", {}, does)]
const group = ([heading, keys]) =>
  el("section", {}, el("h3", {}, heading), el("dl", {}, ...Object.entries(keys).flatMap(line)))

export const draw = (keys) => fill(groups, keys, () => Object.entries(keys).map(group))
