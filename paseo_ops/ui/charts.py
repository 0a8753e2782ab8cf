"""The Memory page's charts, as Plotly figures."""

import html
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from paseo_ops.fleet.holdings import holdings
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.memory.history import Point, Span
from paseo_ops.words import shortened, size
from paseo_ops.workers.recorder import CHARTED

Figure = dict[str, Any]
PALETTE = ("#3b82c4", "#e08a2e", "#2a9d8f", "#c65b9c", "#8a6fd1", "#a3a635", "#d1564b", "#58b7dd")
OTHER = "#8b96a3"
HEIGHT = 250
LABEL = 22


def by_workspace(fleet: Fleet, resident: bool, slots: Mapping[str, int]) -> Figure:
    """One bar a workspace, in one piece for each agent. Past the largest few, one piece for each other workspace."""
    pieces: dict[str, list[tuple[str, int]]] = {
        group.workspace_id: [
            (holder.agent.name, holder.instance.figures.resident if resident else holder.instance.figures.size)
            for holder in group.holders
        ]
        for group in holdings(fleet).groups
    }
    totals = Counter({key: sum(amount for _, amount in parts) for key, parts in pieces.items()})
    ranked = [key for key, _ in totals.most_common()]
    bars = [(fleet.workspace_label(key), colour, pieces[key]) for key, colour in _colours(ranked, slots).items()]
    if rest := [(fleet.workspace_label(key), totals[key]) for key in ranked[CHARTED:]]:
        bars.append((f"other ({len(rest)})", OTHER, rest))
    unit, divisor = _unit(max(totals.values(), default=0))
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "y": [place] * len(parts),
            "x": [amount / divisor for _, amount in parts],
            "hovertext": [f"{_label(name, 60)}: {size(amount)}" for name, amount in parts],
            "hoverinfo": "text",
            "marker": {"color": colour, "line": {"color": "rgba(255,255,255,0.7)", "width": 1}},
        }
        for place, (_, colour, parts) in enumerate(bars)
    ]
    names = {"tickvals": list(range(len(bars))), "ticktext": [_label(name) for name, _, _ in bars]}
    rows = {"range": [max(len(bars), 3) - 0.5, -0.5], "showgrid": False, "zeroline": False}
    amounts = {"ticksuffix": unit, "showgrid": True, "nticks": 5, "tickangle": 0}
    return _figure(traces, amounts, names | rows, barmode="stack", showlegend=False)


def over_time(
    fleet: Fleet, points: Sequence[Point], span: Span, resident: bool, slots: Mapping[str, int], utc_offset: timedelta
) -> Figure:
    """One line a workspace, broken where nothing was sampled."""
    peaks = Counter[str]()
    for point in points:
        peaks |= Counter({key: pair[resident] for key, pair in point.figures.items()})
    ranked = [key for key, _ in peaks.most_common()]
    lines = [(fleet.workspace_label(key), colour, {key}) for key, colour in _colours(ranked, slots).items()]
    if rest := set(ranked[CHARTED:]):
        lines.append(("other", OTHER, rest))
    unit, divisor = _unit(max(peaks.values(), default=0))

    def local(at: float) -> str:
        return f"{datetime.fromtimestamp(at, UTC) + utc_offset:%Y-%m-%d %H:%M:%S}"

    def amount(point: Point, keys: set[str]) -> float:
        return round(sum(point.figures[key][resident] for key in keys & point.figures.keys()) / divisor, 2)

    broken = [each for point in points for each in ([None, point] if point.after_gap else [point])]
    # A sample with a gap on both sides has no line, so it gets a dot.
    padded = [None, *broken, None]
    dots = [0 if before or after else 5 for before, after in zip(padded, padded[2:], strict=False)]
    times = [point and local(point.at) for point in broken]
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers" if any(dots) else "lines",
            "name": _label(name),
            "x": times,
            "y": [point and amount(point, keys) for point in broken],
            "line": {"color": colour, "width": 2},
            "marker": {"size": dots, "line": {"width": 0}} if any(dots) else {},
        }
        for name, colour, keys in lines
    ]
    now = fleet.now.timestamp()
    # At the figure's foot, so that a legend that wraps does not cover the axis' labels.
    legend = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "font": {"size": 11}}
    window = {"type": "date", "range": [local(now - span.seconds), local(now)], "nticks": 5}
    amounts = {"ticksuffix": unit, "rangemode": "tozero"}
    return _figure(traces, window, amounts, hovermode="x unified", showlegend=True, legend=legend)


def _colours(ranked: Sequence[str], slots: Mapping[str, int]) -> dict[str, str]:
    """For the largest few. Where two have the same colour, the one that got it later gives way."""
    chosen: dict[str, str] = {}
    for key in sorted(ranked[:CHARTED], key=lambda key: (key not in slots, slots.get(key, 0), key)):
        slot = slots.get(key, 0) % len(PALETTE)
        chosen[key] = next(colour for colour in PALETTE[slot:] + PALETTE if colour not in chosen.values())
    return {key: chosen[key] for key in ranked[:CHARTED]}


def _unit(largest: int) -> tuple[str, int]:
    return (" GiB", 1 << 30) if largest >= 2 << 30 else (" MiB", 1 << 20)


def _label(text: str, limit: int = LABEL) -> str:
    """Plotly reads HTML in labels."""
    return html.escape(shortened(text, limit), quote=False)


def _figure(traces: list[Figure], x: Figure, y: Figure, **layout: Any) -> Figure:
    frame = {"height": HEIGHT, "margin": {"l": 0, "r": 12, "t": 8, "b": 0}, "uirevision": "kept"}
    axes = {"xaxis": x | {"fixedrange": True}, "yaxis": y | {"fixedrange": True}}
    return {"data": traces, "layout": frame | axes | layout}
