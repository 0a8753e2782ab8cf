"""Memory's charts, as Plotly figures."""

import html
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple, TypeVar

from paseo_ops.fleet.hosts import agent_page
from paseo_ops.fleet.memory import memory_usage
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.memory.history import SPANS, Peak, Point, Span
from paseo_ops.views import memory_charts
from paseo_ops.views.charts import LABEL, LEGEND, OTHER, PALETTE, Chart, Figure, chart, escaped, figure, stacked_bars
from paseo_ops.views.live import Context, live
from paseo_ops.views.markup.safe import Html
from paseo_ops.views.memory import measured_size
from paseo_ops.words import abbreviated, shortened, size
from paseo_ops.workers.memory_recorder import CHARTED

T = TypeVar("T")
COLUMNS = ("Agent", "Peak", "Heaviest process", "When", "Workspace")


class _Line(NamedTuple):
    name: str
    colour: str
    amounts: list[int]
    """Bytes, one value for each point."""


def by_workspace(fleet: Fleet, resident: bool, slots: Mapping[str, int]) -> Figure:
    """One bar a workspace, in one piece for each agent. Past the largest few, one piece for each other workspace."""
    pieces: dict[str, list[tuple[str, int]]] = {
        group.workspace_id: [
            (holder.agent.name, holder.instance.figures.resident if resident else holder.instance.figures.size)
            for holder in group.holders
        ]
        for group in memory_usage(fleet).groups
    }
    totals = Counter({key: sum(amount for _, amount in parts) for key, parts in pieces.items()})
    ranked = [key for key, _ in totals.most_common()]
    labels = _labels(fleet, ranked)
    bars = [(labels[key], colour, pieces[key]) for key, colour in _colours(ranked, slots).items()]
    if rest := [(fleet.workspace_label(key), totals[key]) for key in ranked[CHARTED:]]:
        bars.append((f"other ({len(rest)})", OTHER, rest))
    unit, divisor = _unit(max(totals.values(), default=0))
    traces = [
        {
            "y": [place] * len(parts),
            "x": [amount / divisor for _, amount in parts],
            "hovertext": [f"{escaped(shortened(name, 120))}: {size(amount)}" for name, amount in parts],
            "marker": {"color": colour, "line": {"color": "rgba(255,255,255,0.7)", "width": 1}},
        }
        for place, (_, colour, parts) in enumerate(bars)
    ]
    return stacked_bars(traces, [name for name, _, _ in bars], unit)


def over_time(
    fleet: Fleet, points: Sequence[Point], span: Span, resident: bool, slots: Mapping[str, int], zone: tzinfo
) -> Figure:
    """One line a workspace."""
    peaks = Counter[str]()
    for point in points:
        peaks |= Counter({key: pair[resident] for key, pair in point.figures.items()})
    ranked = [key for key, _ in peaks.most_common()]
    labels = _labels(fleet, ranked)
    groups = [(labels[key], colour, {key}) for key, colour in _colours(ranked, slots).items()]
    if rest := set(ranked[CHARTED:]):
        groups.append(("other", OTHER, rest))
    lines = [_Line(name, colour, _amounts(points, keys, resident)) for name, colour, keys in groups]
    return _timeline(points, lines, span, fleet.now.timestamp(), zone)


def of_agent(fleet: Fleet, points: Sequence[Point], span: Span, zone: tzinfo) -> Figure:
    """Commit and resident, or resident alone where the system has no other figure."""
    keys = {key for point in points for key in point.figures}
    commit, resident = (_amounts(points, keys, measure) for measure in (False, True))
    lines = [_Line("Commit", PALETTE[0], commit)] * (commit != resident) + [_Line("Resident", PALETTE[1], resident)]
    return _timeline(points, lines if keys else [], span, fleet.now.timestamp(), zone)


def _amounts(points: Sequence[Point], keys: set[str], resident: bool) -> list[int]:
    return [sum(point.figures[key][resident] for key in keys & point.figures.keys()) for point in points]


def _timeline(points: Sequence[Point], lines: Sequence[_Line], span: Span, now: float, zone: tzinfo) -> Figure:
    """A line chart over time, with gaps where nothing was sampled."""
    unit, divisor = _unit(max((amount for line in lines for amount in line.amounts), default=0))

    def local(at: float) -> str:
        return f"{datetime.fromtimestamp(at, zone):%Y-%m-%d %H:%M:%S}"

    def with_gaps(values: Iterable[T]) -> list[T | None]:
        pairs = zip(points, values, strict=True)
        return [each for point, value in pairs for each in ([None, value] if point.after_gap else [value])]

    times = with_gaps(local(point.at) for point in points)
    # A sample with a gap on both sides has no line, so it gets a dot.
    padded = [None, *times, None]
    dots = [0 if before or after else 5 for before, after in zip(padded, padded[2:], strict=False)]
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers" if any(dots) else "lines",
            "name": line.name,
            "x": times,
            "y": with_gaps(round(amount / divisor, 2) for amount in line.amounts),
            "line": {"color": line.colour, "width": 2},
            "marker": {"size": dots, "line": {"width": 0}} if any(dots) else {},
        }
        for line in lines
    ]
    legend = LEGEND | {"font": {"size": 11}, "maxheight": 0.5}
    window = {"type": "date", "range": [local(now - span.seconds), local(now)], "nticks": 5}
    amounts = {"ticksuffix": unit, "rangemode": "tozero"}
    return figure(traces, window, amounts, hovermode="x unified", showlegend=True, legend=legend, height=340)


def _colours(ranked: Sequence[str], slots: Mapping[str, int]) -> dict[str, str]:
    """A colour for each charted workspace. If two have the same slot, the one that got it later takes another."""
    chosen: dict[str, str] = {}
    for key in sorted(ranked[:CHARTED], key=lambda key: (key not in slots, slots.get(key, 0), key)):
        slot = slots.get(key, 0) % len(PALETTE)
        chosen[key] = next(colour for colour in PALETTE[slot:] + PALETTE if colour not in chosen.values())
    return {key: chosen[key] for key in ranked[:CHARTED]}


def _unit(largest: int) -> tuple[str, int]:
    return (" GiB", 1 << 30) if largest >= 2 << 30 else (" MiB", 1 << 20)


def _labels(fleet: Fleet, ranked: Sequence[str]) -> dict[str, str]:
    """The abbreviated, escaped labels of the charted workspaces."""
    names = abbreviated({key: fleet.workspace_label(key) for key in ranked[:CHARTED]}, LABEL)
    return {key: escaped(name) for key, name in names.items()}


def peaks_table(fleet: Fleet, peaks: Sequence[Peak], period: str, zone: tzinfo) -> Html:
    """The peaks as an HTML table. A Board would be twice as tall, and would take keys meant for the instances."""
    head = "".join(f'<th scope="col">{name}</th>' for name in COLUMNS)
    rows = "".join(f"<tr>{_cells(fleet, peak, zone)}</tr>" for peak in peaks)
    caption = f"<caption>Peaks in the last {html.escape(period)}</caption>"
    return Html(f'<table class="ops-peaks">{caption}<thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>')


def moment(at: float, zone: tzinfo) -> str:
    local = datetime.fromtimestamp(at, zone)
    return f"{local:%a} {local.day} {local:%b, %H:%M}"


def _cells(fleet: Fleet, peak: Peak, zone: tzinfo) -> str:
    name = html.escape(peak.name)
    if peak.agent_id in fleet.agents:
        name = f'<a href="{agent_page(peak.agent_id)}">{name}</a>'
    process = f"{peak.process} {size(peak.process_size)}"
    texts = (measured_size(peak.size, peak.estimated), process, moment(peak.at, zone), peak.workspace)
    return f'<th scope="row">{name}</th>' + "".join(f"<td>{html.escape(text)}</td>" for text in texts)


def _sampled(context: Context, *args: object) -> object:
    """The stamp of the charts. They are slow to draw, so they follow the samples and not every change."""
    fleet = context.fleet
    return fleet.sample and fleet.sample.at, fleet.daemon.connected


@live(stamp=_sampled)
def memory_by_workspace(context: Context, resident: bool) -> Chart:
    figure = memory_charts.by_workspace(context.fleet, resident, context.services.stored.colours.items)
    return chart(figure, "No agent holds memory now.")


@live(stamp=_sampled)
def memory_over_time(context: Context, period: str, resident: bool) -> Chart:
    fleet, stored, span = context.fleet, context.services.stored, SPANS[period]
    points = stored.history.read(span, fleet.now.timestamp())
    figure = memory_charts.over_time(fleet, points, span, resident, stored.colours.items, context.zone)
    return chart(figure, "No agent has held memory yet.")


@live(stamp=_sampled)
def memory_peaks(context: Context, period: str) -> Chart:
    peaks = context.services.stored.history.peaks(SPANS[period], context.fleet.now.timestamp())
    return Chart(table=peaks_table(context.fleet, peaks, period, context.zone) if peaks else None)


@live(stamp=_sampled)
def memory_of_agent(context: Context, agent_id: str, period: str) -> Chart:
    fleet, span, peak = context.fleet, SPANS[period], ""
    points = context.services.stored.history.of_agent(agent_id, span, fleet.now.timestamp())
    if held := [(point.figures[agent_id][0], point.at) for point in points if point.figures]:
        highest, at = max(held)
        peak = f"Its peak was {size(highest)}, around {moment(at, context.zone)}."
    figure = memory_charts.of_agent(fleet, points, span, context.zone)
    return chart(figure, "It held no memory on this host in that time.", peak)
