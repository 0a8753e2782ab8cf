"""The Report page's downloads."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from paseo_ops import clock
from paseo_ops.backend import Backend
from paseo_ops.errors import Refusal
from paseo_ops.report.files import as_csv, as_markdown
from paseo_ops.report.period import Period
from paseo_ops.storage.folder import StorageError

REPORT_CSV, REPORT_MARKDOWN = "/_ops/report.csv", "/_ops/report.md"


def report_file(services: Backend, request: Request) -> Response:
    from paseo_ops.report.build import build  # pandas is slow to load and large, and most servers never need it.

    query, is_csv = request.query_params, request.url.path == REPORT_CSV
    try:
        period = Period.read(query.get("from"), query.get("to"), clock.now(), _zone(query.get("zone", "")))
        report = build(services.stored.records, services.fleet().todos.values(), period, clock.now())
    except (Refusal, StorageError) as error:
        return PlainTextResponse(str(error), 400 if isinstance(error, Refusal) else 500)
    name = f"report-{period.first}-{period.last}.{'csv' if is_csv else 'md'}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    keys = services.fleet().settings.jira_projects
    content, kind = (as_csv(report, keys), "text/csv") if is_csv else (as_markdown(report), "text/markdown")
    return Response(content, headers=headers, media_type=kind)


def _zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refusal("That is not the name of a time zone.") from None
