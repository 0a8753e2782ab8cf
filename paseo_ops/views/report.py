"""The Report page as data."""

from collections.abc import Sequence, Set
from datetime import date, timedelta

from paseo_ops.fleet.deliveries import Verdict
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.landing import Landing
from paseo_ops.report.model import HEADLINE, Report, Result, TodoLine
from paseo_ops.report.text import cost_text, duration
from paseo_ops.todos.model import RunStatus
from paseo_ops.views import agent_rows, delivery_rows, run_rows
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.navigation import filter_tile
from paseo_ops.views.markup.safe import Html, escaped
from paseo_ops.views.rows import Badge, Note, Row, Tile
from paseo_ops.words import counted, shortened

MERGED = delivery_rows.BADGES[Verdict.MERGED]
BADGES = {
    Result.DELIVERED: run_rows.BADGES[RunStatus.DELIVERED],
    Result.BLOCKED: run_rows.BADGES[RunStatus.BLOCKED],
    Result.FAILED: run_rows.BADGES[RunStatus.FAILED],
    Result.OPEN: Badge(Result.OPEN.label, "gray", "radio_button_unchecked"),
    Result.DONE_BY_HAND: Badge(Result.DONE_BY_HAND.label, "gray", "check"),
    Result.DONE_EARLIER: Badge(Result.DONE_EARLIER.label, "gray", "history"),
    Result.DELETED: Badge(Result.DELETED.label, "gray", agent_rows.ARCHIVED.icon),
}


def usual_periods(today: date) -> dict[str, tuple[date, date]]:
    monday = today - timedelta(today.weekday())
    return {
        "Today": (today, today),
        "7 days": (today - timedelta(6), today),
        "Last week": (monday - timedelta(7), monday - timedelta(1)),
        "30 days": (today - timedelta(29), today),
    }


def is_merged(line: TodoLine) -> bool:
    """Whether the todo was delivered in the period, and has been merged by now."""
    return line.result == Result.DELIVERED and line.landing == Landing.MERGED


def filtered(report: Report, pressed: Set[str]) -> list[TodoLine]:
    return [line for line in report.todos if line.result in pressed or (Landing.MERGED in pressed and is_merged(line))]


def result_tiles(fleet: Fleet, report: Report, pressed: Set[str]) -> list[Tile]:
    counts, merged = report.total.results, sum(map(is_merged, report.todos))
    return [
        filter_tile(fleet, Landing.MERGED, MERGED.label, merged, MERGED, pressed),
        *(filter_tile(fleet, result, result.label, counts[result], BADGES[result], pressed) for result in HEADLINE),
    ]


def effort_tiles(report: Report) -> list[Tile]:
    effort = report.total.effort
    cost = "?" if effort.turns and effort.cost is None else f"${effort.dollars:,.2f}"
    unknown = f"{effort.unpriced:,} of {counted(effort.turns, 'turn')} did not report" if effort.unpriced else ""
    return [
        Tile("Cost", cost, unknown or counted(effort.turns, "turn")),
        Tile("Agents worked", duration(effort.working), "added up over all agents"),
        Tile("Agents waited", duration(effort.waiting), "for a person"),
    ]


def table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Html:
    """An HTML table of figures. Each cell carries its column's name, for screens too narrow for columns."""
    head, body = "".join(f"<th>{name}</th>" for name in columns), ""
    for name, *cells in rows:
        figures = "".join(
            f'<td data-column="{column}">{cell}</td>' for column, cell in zip(columns[1:], cells, strict=True)
        )
        body += f'<tr><th scope="row">{escaped(name)}</th>{figures}</tr>'
    return Html(f'<div class="ops-figures"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>')


def todo_rows(fleet: Fleet, report: Report, lines: Sequence[TodoLine], limit: int) -> tuple[list[Row], int]:
    """The first rows, and how many more there are."""
    return [_row(fleet, report, line) for line in lines[:limit]], max(0, len(lines) - limit)


def _row(fleet: Fleet, report: Report, line: TodoLine) -> Row:
    effort, badge = line.effort, MERGED if is_merged(line) else BADGES[line.result]
    facts = (
        report.project_names[line.project],
        line.run.launch.runtime if line.run else "",
        "" if is_merged(line) else line.landing,
        f"worked {duration(effort.working)}" if effort.working else "",
        f"waited {duration(effort.waiting)}" if effort.waiting else "",
    )
    return Row(
        line.todo.id,
        shortened(line.todo.title),
        badge,
        tuple(filter(None, facts)),
        figure=cost_text(effort) if effort.turns else "",
        notes=(Note(shortened(line.reason), badge.tone),) if line.reason else (),
        select=None if line.todo.deleted_at else on_page.SHOW_TODO.button(fleet, line.todo.id),
    )
