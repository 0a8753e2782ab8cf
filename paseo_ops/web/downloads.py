"""The downloads: the report as CSV or Markdown, and the memory sample as CSV."""

import csv
import io
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from paseo_ops import clock
from paseo_ops.backend import Backend
from paseo_ops.daemon.agent import Agent
from paseo_ops.errors import Refusal
from paseo_ops.fleet.memory import memory_usage, owner_name
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.memory.model import Instance
from paseo_ops.report.model import Period
from paseo_ops.report.text import as_csv, as_markdown
from paseo_ops.storage.folder import StorageError
from paseo_ops.words import escape_formula

REPORT_CSV, REPORT_MARKDOWN = "/_ops/report.csv", "/_ops/report.md"
MEMORY_CSV = "/_ops/memory.csv"


def report_file(services: Backend, request: Request) -> Response:
    from paseo_ops.report.build import build  # pandas is slow to load and large, and most servers never need it.

    query = request.query_params
    try:
        period = Period.read(query.get("from"), query.get("to"), clock.now(), _zone(query.get("zone", "")))
        report = build(services.stored.database, services.fleet().todos.values(), period, clock.now())
    except (Refusal, StorageError) as error:
        return PlainTextResponse(str(error), 400 if isinstance(error, Refusal) else 500)
    name = f"report-{period.first}-{period.last}"
    if request.url.path == REPORT_CSV:
        return download(f"{name}.csv", as_csv(report, services.fleet().settings.jira_projects), "text/csv")
    return download(f"{name}.md", as_markdown(report), "text/markdown")


def download(name: str, content: str | bytes, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    return Response(content, headers=headers, media_type=media_type)


def _zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refusal("That is not the name of a time zone.") from None


def memory_csv(fleet: Fleet) -> bytes:
    """The memory sample as CSV, with a byte order mark, without which Excel misreads anything but ASCII."""
    text = io.StringIO()
    table = csv.writer(text)
    names = "workspace title agent_id status runtime directory last_used"
    table.writerow(f"{names} processes commit_bytes resident_bytes swap_bytes cpu_percent estimated".split())

    def write(texts: list[str], instance: Instance) -> None:
        cpu = None if instance.cpu is None else round(instance.cpu, 1)
        table.writerow(
            [*map(escape_formula, texts), len(instance.members), *instance.figures, cpu, int(instance.estimated)]
        )

    held = memory_usage(fleet)
    for group in held.groups:
        for holder in group.holders:
            agent, used = holder.agent, holder.last_used[0].isoformat(timespec="seconds")
            status = _status(fleet, agent)
            write([group.label, agent.name, agent.id, status, agent.runtime, agent.cwd, used], holder.instance)
    for known, instance in held.departed:
        write([fleet.workspace_label(known.workspace_id), known.name, known.id, "Gone", "", "", ""], instance)
    for owner, instance in held.others:
        write(["", owner_name(fleet, owner), "", "", "", "", ""], instance)
    return text.getvalue().encode("utf-8-sig")


def _status(fleet: Fleet, agent: Agent) -> str:
    return "Archived" if agent.archived_at else "Dead" if fleet.is_dead(agent) else fleet.states[agent.id].label
