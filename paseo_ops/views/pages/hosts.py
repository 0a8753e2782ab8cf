"""The Hosts page's live view."""

from paseo_ops.views.hosts_view import host_rows
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Board


@live()
def hosts(context: Context) -> Board:
    return Board(host_rows(context.fleet))
