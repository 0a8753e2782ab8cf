"""The Activity page as data."""

from datetime import datetime, tzinfo

from paseo_ops.storage.activity import LogEntry
from paseo_ops.views.rows import Badge, Note, Row

OUTCOMES = {
    "done": Badge("Done", "green", "check_circle"),
    "refused": Badge("Refused", "orange", "block"),
    "failed": Badge("Failed", "red", "error"),
    "unknown": Badge("Outcome unknown", "orange", "help"),
}


def activity_row(number: int, entry: LogEntry, zone: tzinfo) -> Row:
    at = datetime.fromtimestamp(entry.at, zone)
    return Row(
        str(number),
        ": ".join(filter(None, (entry.verb, entry.target))),
        OUTCOMES.get(entry.outcome),
        (entry.who, entry.address, f"{at:%Y-%m-%d %H:%M:%S %Z}"),
        at=at,
        notes=(Note(entry.message),),
    )
