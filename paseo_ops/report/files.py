"""A report as Markdown, and as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import datetime

from paseo_ops.report.model import Report, Result, TodoLine
from paseo_ops.report.wording import caveats, cost_text, duration, tables
from paseo_ops.words import escape_controls, escape_formula, shortened

LISTED = (Result.DELIVERED, Result.BLOCKED, Result.FAILED)
CSV_COLUMNS = (
    "id title project status model jira_key branch created_at completed_at merged_at runs turns "
    "cost_usd turns_without_cost working_seconds waiting_seconds note landing sent_back"
)
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#!]")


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
        texts = (todo.id, todo.title, line.project, line.result, model, todo.ticket(jira_projects), branch)
        times = map(local, (todo.created_at, todo.completed_at, run.merged_at if run else None))
        cost = "" if effort.cost is None else f"{effort.cost:.4f}"
        figures = (len(todo.runs), effort.turns, cost, effort.unpriced, round(effort.working), round(effort.waiting))
        table.writerow(
            [
                *map(escape_formula, texts),
                *times,
                *figures,
                escape_formula(escape_controls(line.reason)),
                line.landing,
                run.delivery.sent_back if run else 0,
            ]
        )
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
