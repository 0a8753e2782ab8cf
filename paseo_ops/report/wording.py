"""A report's figures and caveats in words, the same on the page and in the files."""

from collections.abc import Iterator, Sequence

from paseo_ops.report.model import HEADLINE, Effort, Report, ReportGroup, Result
from paseo_ops.turns.journal import TURNS_KEPT_FOR
from paseo_ops.words import counted

COLUMNS = (*(result.label for result in HEADLINE), "Cost", "Turns", "Working", "Waiting for a person")
DELIVERY_COLUMNS = ("Passed first time", "Sent back", "Merged", "Discarded", "Cost for each merged")


def cost_text(effort: Effort) -> str:
    """The cost in words. An unknown cost is never shown as zero."""
    if effort.cost is None:
        return "not reported" if effort.turns else "none"
    return f"{'at least ' if effort.unpriced else ''}${effort.cost:,.2f}"


def duration(seconds: float) -> str:
    if round(seconds) < 60:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes:02} min" if hours else f"{minutes} min"


def cells(group: ReportGroup) -> Sequence[str]:
    """A group's cell for each of `COLUMNS`."""
    effort, counts = group.effort, (f"{group.results[result]:,}" for result in HEADLINE)
    return *counts, cost_text(effort), f"{effort.turns:,}", duration(effort.working), duration(effort.waiting)


def delivery_cells(group: ReportGroup) -> Sequence[str]:
    """A group's cell for each of `DELIVERY_COLUMNS`. Its whole cost is divided among its merged runs."""
    counts, effort = group.deliveries, group.effort
    passed = f"{counts.passed_first_time:,} of {counts.checked:,}" if counts.checked else "none checked"
    cost = cost_text(effort._replace(dollars=effort.dollars / counts.merged)) if counts.merged else "none merged"
    return passed, f"{counts.sent_back:,}", f"{counts.merged:,}", f"{counts.discarded:,}", cost


def tables(report: Report) -> Iterator[tuple[str, Sequence[str], list[Sequence[str]]]]:
    """The title, column names and rows of each of the report's tables."""
    for noun, groups in (("Project", report.projects), ("Model", report.models)):
        if rows := [(group.name, *delivery_cells(group)) for group in groups if any(group.deliveries)]:
            yield f"Deliveries by {noun.lower()}", (noun, *DELIVERY_COLUMNS), [*rows]
    for noun, groups in (("Project", report.projects), ("Model", report.models)):
        if groups:
            yield f"By {noun.lower()}", (noun, *COLUMNS), [(group.name, *cells(group)) for group in groups]


def caveats(report: Report) -> Iterator[str]:
    if silent := [group for group in report.models if group.effort.unpriced]:
        shares = (f"{name}, {effort.unpriced:,} of {counted(effort.turns, 'turn')}" for name, _, effort, _ in silent)
        yield f"No cost was reported for: {'; '.join(shares)}."
    if untimed := report.total.effort.untimed:
        yield f"Working time leaves out {counted(untimed, 'turn')} that ended while paseo-ops was not watching."
    if (other := report.outside_todos).turns:
        turns = counted(other.turns, "turn")
        yield f"The totals include agents that served no todo: {turns} (cost: {cost_text(other)})."
    if by_hand := report.total.results[Result.DONE_BY_HAND]:
        yield f"{counted(by_hand, 'todo was', 'todos were')} ticked by hand, which is not counted as a delivery."
    if not (begins := report.journal_begins):
        yield "No turn has been recorded yet, so there is no cost or working time."
    elif (day := begins.astimezone(report.period.zone).date()) > report.period.first:
        yield f"Cost and working time are known only from {day}. Turns are kept for {TURNS_KEPT_FOR.days} days."
