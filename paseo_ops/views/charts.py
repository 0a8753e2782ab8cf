"""What all Plotly figures share."""

import html
from dataclasses import dataclass
from typing import Any

from paseo_ops.views.markup.safe import Html
from paseo_ops.views.rows import Content

Figure = dict[str, Any]
PALETTE = ("#3b82c4", "#e08a2e", "#2a9d8f", "#c65b9c", "#8a6fd1", "#a3a635", "#d1564b", "#58b7dd")
OTHER = "#8b96a3"
HEIGHT = 250
LABEL = 26
LEGEND = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"}
"""At the figure's foot, so that a legend that wraps does not cover the axis' labels."""


@dataclass(frozen=True)
class Chart(Content):
    """What `chart.js` draws. Any part may be left out."""

    figure: Figure | None = None
    footnote: str = ""
    table: Html | None = None


def chart(figure: Figure, empty: str, footnote: str = "") -> Chart:
    """The figure, or the text `empty` if it has no data."""
    return Chart(figure=figure, footnote=footnote) if figure["data"] else Chart(footnote=empty)


def escaped(text: str) -> str:
    """Escapes a label, in which Plotly would read HTML."""
    return html.escape(text, quote=False)


def figure(traces: list[Figure], x: Figure, y: Figure, **layout: Any) -> Figure:
    frame = {"height": HEIGHT, "margin": {"l": 0, "r": 12, "t": 8, "b": 0}, "uirevision": "kept"}
    axes = {"xaxis": x | {"fixedrange": True}, "yaxis": y | {"fixedrange": True}}
    return {"data": traces, "layout": frame | axes | layout}


def stacked_bars(traces: list[Figure], labels: list[str], unit: str) -> Figure:
    """Horizontal bars, one for each label. A trace's `y` has places in `labels`."""
    bars = [{"type": "bar", "orientation": "h", "hoverinfo": "text"} | trace for trace in traces]
    names = {"tickvals": list(range(len(labels))), "ticktext": labels}
    rows = {"range": [max(len(labels), 3) - 0.5, -0.5], "showgrid": False, "zeroline": False}
    amounts = {"ticksuffix": unit, "showgrid": True, "nticks": 5, "tickangle": 0}
    return figure(bars, amounts, names | rows, barmode="stack", showlegend=False)
