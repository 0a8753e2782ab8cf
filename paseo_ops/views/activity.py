"""The Activity page's live view, and the badge for each outcome of an action."""

from datetime import datetime, tzinfo

from paseo_ops.storage.activity import ENTRIES_KEPT, LogEntry
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import PAGE, Badge, Board, Row

OUTCOMES = {
    "done": Badge("Done", "green", "check_circle"),
    "refused": Badge("Refused", "orange", "block"),
    "failed": Badge("Failed", "red", "error"),
    "unknown": Badge("Outcome unknown", "orange", "help"),
}


def activity_row(number: int, entry: LogEntry, zone: tzinfo) -> Row:
    """A log entry as a row. Only an action that did not succeed has a badge, so that it stands out."""
    at = datetime.fromtimestamp(entry.at, zone)
    return Row(
        str(number),
        ": ".join(filter(None, (entry.verb, entry.target))),
        None if entry.outcome == "done" else OUTCOMES.get(entry.outcome),
        (entry.message, " at ".join(filter(None, (entry.who, entry.address)))),
        figure=f"{at:%Y-%m-%d %H:%M:%S}",
    )


@live(stamp=lambda context, *_: context.services.stored.activity.revision)
def activity_log(context: Context, search: str, limit: int) -> Board:
    entries = context.services.stored.activity.search(search, limit + PAGE)
    return Board(
        [activity_row(*entry, context.zone) for entry in entries[:limit]],
        more=len(entries[limit:]),
        empty="No entry matches." if search else "Nothing yet. Every change, and every refusal, is listed here.",
        footnote=f"The newest {ENTRIES_KEPT:,} entries are kept." if entries else "",
    )
