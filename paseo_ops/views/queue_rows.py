"""Rows that say why the queue is held."""

from collections import Counter
from datetime import tzinfo

from paseo_ops.fleet import progress
from paseo_ops.fleet.night import Stuck
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.queueing import TROUBLES, outage_of
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.turns.model import Turn
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import Outage
from paseo_ops.views.rows import Badge, Note, Row
from paseo_ops.words import counted, shortened

HELD = Badge("Held", "red", "pause_circle")


def outage_rows(fleet: Fleet, zone: tzinfo) -> list[Row]:
    """One row for each provider whose outage holds queued todos."""
    held = Counter(turn.provider for todo in progress.queue(fleet) if (turn := outage_of(fleet, todo)))
    return [_outage_row(fleet, outages(fleet)[provider], count, zone) for provider, count in held.items()]


def stuck_row(fleet: Fleet, held: Stuck) -> Row:
    return Row(
        "queue",
        "The queue cannot move",
        HELD,
        (counted(progress.todo_counts(fleet)["queued"], "todo waits", "todos wait"),),
        at=held.since,
        notes=(Note(f"{held.cause} {held.detail}".rstrip()),),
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
        notes=(Note(shortened(turn.error or "")),),
        buttons=present(on_todo.RESUME_PROVIDER.button(fleet, Outage(turn.provider, turn.ended_at), True)),
    )
