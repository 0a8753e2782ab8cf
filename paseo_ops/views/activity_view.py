"""The Activity page as data."""

from datetime import datetime, tzinfo

from paseo_ops.storage.activity import LogEntry
from paseo_ops.views.rows import Badge, Row

OUTCOMES = {
    "done": Badge("Done", "green", "check_circle"),
    "refused": Badge("Refused", "orange", "block"),
    "failed": Badge("Failed", "red", "error"),
    "unknown": Badge("Outcome unknown", "orange", "help"),
}


def activity_row(number: int, entry: LogEntry, zone: tzinfo) -> Row:
    """Only what did not go through has a badge, so that it stands out."""
    at = datetime.fromtimestamp(entry.at, zone)
    return Row(
        str(number),
        ": ".join(filter(None, (entry.verb, entry.target))),
        None if entry.outcome == "done" else OUTCOMES.get(entry.outcome),
        (entry.message, " at ".join(filter(None, (entry.who, entry.address)))),
        figure=f"{at:%Y-%m-%d %H:%M:%S}",
    )
