"""The Todos page's live views."""

from dataclasses import replace

from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Board
from paseo_ops.views.tiles import unless_all_zero
from paseo_ops.views.todo_view import TodoQuery, todo_rows, todo_tiles


@live()
def todo_counts(context: Context, query: TodoQuery) -> Board:
    return Board(tiles=unless_all_zero(todo_tiles(context.fleet, query)))


@live()
def todo_list(context: Context, query: TodoQuery) -> Board:
    fleet, services = context.fleet, context.services
    query = replace(query, today=fleet.now.astimezone(context.zone).date())  # A page stays open past midnight.
    rows, more = todo_rows(fleet, query, services.stored.cards.of_run, services.google.status.refused, context.zone)
    services.archive_fetcher.want(
        run.agent_id for row in rows if row.id in fleet.todos for run in fleet.todos[row.id].runs
    )
    if services.health().files["todos"].damage:
        empty = "Unknown until the file is restored."
    elif query.search or query.project or query.groups:
        empty = "No todo matches." if query.groups else "No open todo matches."
    else:
        empty = "Nothing is open. Add a todo above, then launch it to hand it to an agent."
    return Board(rows, more=more, empty=empty)
