"""The queue as rows."""

from paseo_ops.fleet import progress
from paseo_ops.fleet.queueing import passed_over, queue_head
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.model import Todo
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import present
from paseo_ops.views.rows import PAGE, Note, Row
from paseo_ops.words import shortened


def queue_rows(fleet: Fleet, limit: int = PAGE) -> list[Row]:
    return [_row(fleet, place, todo) for place, todo in enumerate(progress.queue(fleet)[:limit], 1)]


def _row(fleet: Fleet, place: int, todo: Todo) -> Row:
    assert todo.queued
    launch, reason = todo.queued.launch, passed_over(fleet, todo)
    if todo is queue_head(fleet):
        reason = progress.queue_hold(fleet) or progress.memory_hold(fleet) or "Starts next."
    moves = (on_todo.QUEUE_UP.button(fleet, todo, True), on_todo.QUEUE_FIRST.button(fleet, todo))
    return Row(
        f"queued:{todo.id}",
        f"{place}. {shortened(todo.title)}",
        facts=(launch.preset.label, launch.directory, f"queued by {todo.queued.by}"),
        notes=(Note(reason, "violet"),) if reason else (),
        buttons=present(*moves, on_todo.UNQUEUE.button(fleet, todo, True)),
    )
