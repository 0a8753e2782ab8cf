"""The Todos page's live views."""

from dataclasses import replace

from paseo_ops.fleet import progress
from paseo_ops.views.controls import settings as on_settings
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.lists import QUEUE_SEVERAL
from paseo_ops.views.live import Context, live
from paseo_ops.views.queue_view import outage_rows, queue_rows
from paseo_ops.views.rows import Board
from paseo_ops.views.todo_view import TodoQuery, todo_rows, todo_tiles, unmerged_rows

EMPTY = {
    "Open": "Nothing is open. Add a todo above, then launch it to hand it to an agent.",
    "Done": "Nothing is done yet.",
    "All": "No todos yet. Add one above, or paste a list.",
    "Deleted": "Nothing has been deleted.",
}


@live()
def todo_counts(context: Context, pressed: frozenset[str], project: str | None) -> Board:
    return Board(tiles=todo_tiles(context.fleet, pressed, project))


@live()
def todo_queue(context: Context, limit: int) -> Board:
    fleet = context.fleet
    if not ((rows := queue_rows(fleet, limit)) or fleet.settings.queue_paused):
        return Board()
    return Board(
        [*outage_rows(fleet, context.zone), *rows],
        heading="Queue",
        buttons=present(on_settings.PAUSE_QUEUE.button(fleet, None), on_settings.RESUME_QUEUE.button(fleet, None)),
        more=len(progress.queue(fleet)) - len(rows),
        empty="Empty, and paused.",
    )


def _can_queue(context: Context) -> bool:
    return QUEUE_SEVERAL.offered(context.fleet, None)


@live(stamp=_can_queue)
def todo_buttons(context: Context) -> Board:
    return Board(buttons=present(QUEUE_SEVERAL.button(context.fleet, None)))


@live()
def todo_list(context: Context, query: TodoQuery) -> Board:
    fleet, services = context.fleet, context.services
    rows, more = todo_rows(
        fleet, _for_today(context, query), services.stored.cards.of_run, services.google.status.refused
    )
    services.archivist.want(run.agent_id for row in rows if row.id in fleet.todos for run in fleet.todos[row.id].runs)
    empty = "Unknown until the file is restored." if services.health().files["todos"].damage else EMPTY[query.tab]
    return Board(
        rows, more=more, empty="No todo matches." if query.search or query.project or query.statuses else empty
    )


@live()
def unmerged_todos(context: Context, query: TodoQuery) -> Board:
    rows, more = unmerged_rows(context.fleet, _for_today(context, query))
    return Board(rows, heading="To review", more=more) if rows else Board()


def _for_today(context: Context, query: TodoQuery) -> TodoQuery:
    """A page stays open past midnight, when todos become overdue."""
    return replace(query, today=context.fleet.now.astimezone(context.zone).date())
