"""The Report page's charts, as Plotly figures."""

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta

from paseo_ops.report.model import Report
from paseo_ops.report.text import duration
from paseo_ops.views.charts import LABEL, LEGEND, OTHER, PALETTE, Figure, escaped, figure, stacked_bars
from paseo_ops.words import abbreviated

NAMED = 6
DAY_MS = 86_400_000


def cost_by_day(report: Report) -> Figure:
    """One bar a day, in one piece for each of the dearest projects."""
    names = _names(report)
    pieces: dict[str, dict[date, float]] = defaultdict(lambda: defaultdict(float))
    for day, project, dollars in report.days:
        pieces[project if project in names else ""][day] += dollars
    traces = [
        {
            "type": "bar",
            "name": label,
            "x": [*map(str, pieces[project])],
            "y": [round(dollars, 2) for dollars in pieces[project].values()],
            "width": 0.75 * DAY_MS,
            "marker": {"color": colour},
        }
        for project, label, colour in [*zip(names, names.values(), PALETTE, strict=False), ("", "other", OTHER)]
        if project in pieces
    ]
    period, half = report.period, timedelta(hours=12)
    ends = [str(datetime.combine(period.first, time()) - half), str(datetime.combine(period.last, time()) + half)]
    days = {"type": "date", "range": ends, "tickformat": "%b %-d", "dtick": DAY_MS * (len(period.days) // 8 + 1)}
    dollars_axis, legend = {"tickprefix": "$", "hoverformat": ",.2f"}, LEGEND | {"traceorder": "normal"}
    return figure(traces, days, dollars_axis, barmode="stack", hovermode="x unified", showlegend=True, legend=legend)


def time_by_project(report: Report) -> Figure:
    """Working and waiting time by project. Colours match `cost_by_day`, so hatching tells the two apart."""
    spent = Counter({group.name: round(group.effort.working + group.effort.waiting) for group in report.projects})
    longest = [name for name, _ in (+spent).most_common(NAMED)]
    colours = dict(zip(_names(report), PALETTE, strict=False))
    efforts = {group.name: group.effort for group in report.projects}
    unit, divisor = (" h", 3_600) if max(spent.values(), default=0) > 7_200 else (" min", 60)
    series = (
        ("Working", "", [efforts[name].working for name in longest]),
        ("Waiting for a person", "/", [efforts[name].waiting for name in longest]),
    )
    traces = [
        {
            "name": label,
            "y": list(range(len(longest))),
            "x": [seconds / divisor for seconds in amounts],
            "hovertext": [f"{label}: {duration(seconds)}" for seconds in amounts],
            "marker": {"color": [colours.get(name, OTHER) for name in longest], "pattern": {"shape": hatching}},
        }
        for label, hatching, amounts in series
        if longest
    ]
    labels = abbreviated({name: name for name in longest}, LABEL)
    return stacked_bars(traces, [escaped(labels[name]) for name in longest], unit)


def _names(report: Report) -> dict[str, str]:
    labels = abbreviated({group.name: group.name for group in report.projects[:NAMED]}, LABEL)
    return {name: escaped(label) for name, label in labels.items()}
