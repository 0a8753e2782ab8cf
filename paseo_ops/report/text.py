"""A report as text: its figures and caveats in words, which the page shares, and the Markdown and CSV files."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from paseo_ops.report.model import HEADLINE, Effort, Report, ReportGroup, Result, TodoLine
from paseo_ops.turns.journal import TURNS_KEPT_FOR
from paseo_ops.words import counted, escape_controls, escape_formula, shortened

COLUMNS = (*(result.label for result in HEADLINE), "Cost", "Turns", "Working", "Waiting for a person")
DELIVERY_COLUMNS = ("Passed first time", "Sent back", "Merged", "Discarded", "Cost for each merged")
LISTED = (Result.DELIVERED, Result.BLOCKED, Result.FAILED)
CSV_COLUMNS = (
    "id title project status model jira_key branch created_at completed_at merged_at runs turns "
    "cost_usd turns_without_cost working_seconds waiting_seconds note landing sent_back"
)
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#!]")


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


def as_markdown(report: Report) -> str:
    results, effort = report.total.results, report.total.effort
    summary = (
        f"{results[Result.DELIVERED]:,} delivered, {results[Result.BLOCKED]:,} blocked, "
        f"{results[Result.FAILED]:,} failed and {results[Result.OPEN]:,} still open. Cost: {cost_text(effort)}. "
        f"Agents worked for {duration(effort.working)}, and waited {duration(effort.waiting)} for a person."
    )
    parts = [
        f"# Report for {report.period}",
        summary,
        "\n".join(f"- {_escaped(caveat)}" for caveat in caveats(report)),
        *(_table(*table) for table in tables(report)),
    ]
    for result in LISTED:
        if lines := [line for line in report.todos if line.result == result]:
            parts += [f"## {result.label}", "\n".join(_item(report, line) for line in lines)]
    return "\n\n".join(filter(None, parts)) + "\n"


def as_csv(report: Report, jira_projects: Sequence[str] = ()) -> bytes:
    """The report as CSV, with a byte order mark, without which Excel misreads anything but ASCII."""

    def local(moment: datetime | None) -> str:
        return moment.astimezone(report.period.zone).isoformat(timespec="seconds") if moment else ""

    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(CSV_COLUMNS.split())
    for line in report.todos:
        todo, run, effort = line.todo, line.run, line.effort
        model, branch = (run.launch.runtime, run.branch.name if run.branch else "") if run else ("", "")
        texts = (todo.id, todo.title, line.project, line.result, model, todo.jira_key(jira_projects), branch)
        times = map(local, (todo.created_at, todo.completed_at, run.merged_at if run else None))
        cost = "" if effort.cost is None else f"{effort.cost:.4f}"
        figures = (len(todo.runs), effort.turns, cost, effort.unpriced, round(effort.working), round(effort.waiting))
        outcome = escape_formula(escape_controls(line.reason)), line.landing, run.delivery.sent_back if run else 0
        table.writerow([*map(escape_formula, texts), *times, *figures, *outcome])
    return text.getvalue().encode("utf-8-sig")


def _table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [columns, ("---", *["--:"] * (len(columns) - 1)), *((_escaped(name), *cells) for name, *cells in rows)]
    return f"## {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _item(report: Report, line: TodoLine) -> str:
    facts = ", ".join(_escaped(fact) for fact in (report.project_names[line.project], line.landing) if fact)
    cost = f", {cost_text(line.effort)}" if line.effort.cost is not None else ""
    reason = f": {_escaped(shortened(line.reason))}" if line.reason else ""
    return f"- **{_escaped(shortened(line.todo.title))}** ({facts}{cost}){reason}"


def _escaped(text: str) -> str:
    """Escapes text so that Markdown shows it literally and a terminal gets no control codes."""
    return _MARKUP.sub(r"\\\g<0>", escape_controls(" ".join(text.split())))
