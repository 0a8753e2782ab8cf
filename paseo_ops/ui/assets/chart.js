// Draws a Chart of paseo_ops/views/charts.py with Plotly, in the theme's colours.

import { el, fill } from "./dom.js"
import { show } from "./feed.js"

const ROWS_FIRST_MS = 150
let plotly

// Plotly takes longer to load than all else on a page, so it is loaded only when there is a figure.
const loadPlotly = () => (plotly ??= new Promise((resolve, reject) => {
  const script = el("script", { src: new URL("plotly.js", import.meta.url) })
  document.head.append(Object.assign(script, { onload: () => resolve(window["Plotly"]), onerror: reject }))
}))

function themed(layout, element) {
  const style = (name) => getComputedStyle(element).getPropertyValue(`--st-${name}`)
  const font = { family: style("font"), color: style("text-color"), size: 12 }
  const axis = { automargin: true, gridcolor: style("border-color"), zerolinecolor: style("border-color") }
  const defaults = {
    font,
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    hoverlabel: { font, bgcolor: style("background-color"), bordercolor: style("border-color") },
    xaxis: { ...axis, showgrid: false },
    yaxis: { ...axis, ticklabelstandoff: 6 },
  }
  return { ...layout, template: { layout: defaults } }
}

class Chart {
  constructor(parent) {
    this.plot = el("div", {})
    this.text = el("div", {})
    this.root = parent.appendChild(el("div", { class: "ops-chart" }, this.plot, this.text))
    new ResizeObserver(() => this.drawSoon()).observe(this.plot)
  }

  draw({ figure, footnote, table, problem }) {
    this.figure = figure
    this.plot.hidden = !figure
    this.plot.style.height = figure ? `${figure.layout.height}px` : ""
    fill(this.text, [problem || footnote, table], ([note]) => [
      note && el("p", { class: "ops-aside" }, note),
      table && Object.assign(el("div", {}), { innerHTML: table }),
    ])
    this.drawSoon()
  }

  // Draws after a short delay, so that the page's rows are painted first.
  drawSoon() {
    clearTimeout(this.timer)
    this.timer = setTimeout(() => this.drawFigure(), ROWS_FIRST_MS)
  }

  async drawFigure() {
    if (!this.figure) return
    const Plotly = await loadPlotly()
    if (!this.root.isConnected) return Plotly.purge(this.plot)
    if (!this.figure || !this.plot.clientWidth) return
    const layout = { ...themed(this.figure.layout, this.root), width: this.plot.clientWidth }
    Plotly.react(this.plot, this.figure.data, layout, { displayModeBar: false })
  }
}

export default function ({ parentElement, data: [source] }) {
  const chart = (parentElement.chart ??= new Chart(parentElement))
  chart.drawSoon() // Streamlit also calls this when the theme changes.
  return show(parentElement, source, (content) => chart.draw(content))
}
