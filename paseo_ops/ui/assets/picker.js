// A drop-down filter, from paseo_ops/views/filters.py.

import { press } from "./clicks.js"
import { el, fill } from "./dom.js"
import { watch } from "./feed.js"

export default function ({ parentElement, data: subscription }) {
  const select = (parentElement.picker ??= parentElement.appendChild(el("select", {})))
  return watch(parentElement, subscription, ({ label, command, options = [], chosen = "" }) => {
    select.ariaLabel = label
    fill(select, options, () => options.map(([value, text]) => el("option", { value }, text)))
    select.value = chosen
    select.onchange = () => press({ command, ids: [select.value] })
  })
}
