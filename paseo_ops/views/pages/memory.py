"""The live views of the Memory page, and the chart on an agent's page."""

from dataclasses import replace

from paseo_ops.fleet import reclaim
from paseo_ops.fleet.memory import closable, memory_shortage, memory_usage
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.memory.history import SPANS
from paseo_ops.views import memory_charts
from paseo_ops.views.charts import Chart, chart
from paseo_ops.views.controls import memory as on_memory
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.control import present
from paseo_ops.views.live import Context, live
from paseo_ops.views.memory_alerts import shortage_row
from paseo_ops.views.memory_charts import moment, peaks_table
from paseo_ops.views.memory_view import memory_rows, memory_tiles, sample_line
from paseo_ops.views.rows import Board, Notice, link
from paseo_ops.words import size

ELSEWHERE = (
    "The daemon runs on another host, or with another PASEO_HOME, so this host's memory would say nothing about its "
    "agents. Run paseo-ops beside the daemon, with the same PASEO_HOME."
)


def measures(fleet: Fleet) -> tuple[str, ...]:
    """The memory measures that this system can chart. There are none until the first sample."""
    if not fleet.sample:
        return ()
    return ("Resident",) if memory_usage(fleet).figures.commit is None else ("Commit", "Resident")


@live()
def memory_totals(context: Context, drawn: tuple[str, ...]) -> Board:
    """The Memory page's head. It reruns the page if the charts' controls were `drawn` for other measures."""
    fleet = context.fleet
    redraw = None if measures(fleet) == drawn else on_page.REDRAW.button(fleet, " ".join(measures(fleet)))
    board = Board(title="Memory", auto_press=redraw)
    if not fleet.daemon.local:
        return replace(board, notices=[Notice(ELSEWHERE, "orange")])
    if not fleet.sample:
        return replace(board, caption="Taking the first sample…")
    label = f"Reclaim {size(reclaim.held_by(fleet, closable(fleet)))}"
    reclaim_all = on_memory.RECLAIM.button(fleet, None, label=label)
    return replace(
        board,
        rows=[] if memory_shortage(fleet) is None else [shortage_row(fleet)],
        buttons=present(
            reclaim_all and replace(reclaim_all, primary=True),
            on_memory.SAMPLE_NOW.button(fleet, None),
            *link("CSV", "/_ops/memory.csv"),
        ),
        caption=sample_line(fleet, fleet.sample),
        tiles=memory_tiles(fleet, fleet.sample.host),
    )


@live()
def memory_instances(context: Context, limit: int) -> Board:
    rows, more = memory_rows(context.fleet, limit) if context.fleet.sample else ([], 0)
    return Board(rows, more=more, empty="No agent has a process now. One that Paseo loads will show here.")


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
