"""The Activity page's live view."""

from paseo_ops.storage.activity import ENTRIES_KEPT
from paseo_ops.views.activity_view import activity_row
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import PAGE, Board


@live(stamp=lambda context, *_: context.services.stored.activity.revision)
def activity_log(context: Context, search: str, limit: int) -> Board:
    entries = context.services.stored.activity.search(search, limit + PAGE)
    return Board(
        [activity_row(*entry, context.zone) for entry in entries[:limit]],
        more=len(entries[limit:]),
        empty="No entry matches." if search else "Nothing yet. Every change, and every refusal, is listed here.",
        footnote=f"The newest {ENTRIES_KEPT:,} entries are kept." if entries else "",
    )
