"""The Hosts page's live view."""

from paseo_ops.views.hosts_view import host_rows
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Board, Link
from paseo_ops.views.sidebar import address


@live()
def hosts(context: Context) -> Board:
    return Board(
        host_rows(context.fleet), links=[Link("Add another host", address("settings", section="Sharing"), "add")]
    )
