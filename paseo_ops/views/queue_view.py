"""The queue as rows."""

from collections import Counter
from datetime import tzinfo

from paseo_ops.fleet import progress
from paseo_ops.fleet.night import Stuck
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.queueing import TROUBLES, outage_of, passed_over, queue_head
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.model import Todo
from paseo_ops.turns.model import Turn
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import Outage
from paseo_ops.views.rows import PAGE, Badge, Note, Row
from paseo_ops.words import counted, shortened

HELD = Badge("Held", "red", "pause_circle")


def queue_rows(fleet: Fleet, limit: int = PAGE) -> list[Row]:
    return [_row(fleet, place, todo) for place, todo in enumerate(progress.queue(fleet)[:limit], 1)]


def outage_rows(fleet: Fleet, zone: tzinfo) -> list[Row]:
    """One for each provider that has todos held."""
    held = Counter(turn.provider for todo in progress.queue(fleet) if (turn := outage_of(fleet, todo)))
    return [_outage_row(fleet, outages(fleet)[provider], count, zone) for provider, count in held.items()]


def stuck_row(fleet: Fleet, held: Stuck) -> Row:
    return Row(
        "queue",
        "The queue cannot move",
        HELD,
        (counted(progress.todo_counts(fleet)["queued"], "todo waits", "todos wait"),),
        at=held.since,
        notes=(Note(f"{held.cause} {held.detail}".rstrip(), "red"),),
        buttons=present(on_page.SHOW_TODO.button(fleet, held.first.id, True)),
    )


def _outage_row(fleet: Fleet, turn: Turn, held: int, zone: tzinfo) -> Row:
    until = f"{turn.resets_at.astimezone(zone):%a %d %b, %H:%M}, or until " if turn.resets_at else ""
    return Row(
        f"outage:{turn.provider}",
        f"{turn.provider} {TROUBLES[turn.cause]}",
        HELD,
        (f"{counted(held, 'todo waits', 'todos wait')} until {until}you resume",),
        at=turn.ended_at,
        at_label="failed",
        notes=(Note(shortened(turn.error or ""), "red"),),
        buttons=present(on_todo.RESUME_PROVIDER.button(fleet, Outage(turn.provider, turn.ended_at), True)),
    )


def _row(fleet: Fleet, place: int, todo: Todo) -> Row:
    assert todo.queued
    launch, reason = todo.queued.launch, passed_over(fleet, todo)
    if todo is queue_head(fleet):
        reason = progress.queue_hold(fleet) or progress.memory_hold(fleet) or "Starts next."
    moves = (on_todo.QUEUE_UP.button(fleet, todo, True), on_todo.QUEUE_FIRST.button(fleet, todo))
    return Row(
        f"queued:{todo.id}",
        f"{place}. {shortened(todo.title)}",
        facts=(launch.preset.label, launch.directory, f"queued{' unattended' * launch.unattended} by {todo.queued.by}"),
        notes=(Note(reason, "violet"),) if reason else (),
        buttons=present(
            on_todo.CONFIRM_CHANGE.button(fleet, todo, True), *moves, on_todo.UNQUEUE.button(fleet, todo, True)
        ),
    )
