"""The Inbox page as data."""

from collections import Counter
from dataclasses import replace

from paseo_ops.crew.state import State
from paseo_ops.fleet import agent_rows, reclaim, run_rows, todo_view
from paseo_ops.fleet.holdings import closable, memory_shortage
from paseo_ops.fleet.inbox import Item, inbox
from paseo_ops.fleet.rows import Badge, Button, Note, Row, Tile, look
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.fleet.words import folder_name, shortened, size
from paseo_ops.todos.model import RunStatus, Todo

DROPPED = Badge("Request dropped", "orange", "link_off")
LOW_MEMORY = Badge("Low memory", "red", "memory")
DROPPED_TEXT = "It was waiting for an answer when the daemon restarted or closed it. Nudge it to ask again."


def inbox_tiles(fleet: Fleet) -> list[Tile]:
    box = inbox(fleet)
    kinds = Counter(item.kind for item in box.needs)
    figures = (
        ("Requests", kinds["request"] + kinds["dropped"], agent_rows.BADGES[State.NEEDS_INPUT]),
        ("Failed or dead", kinds["failure"] + kinds["dead"], agent_rows.BADGES[State.FAILED]),
        ("Todos waiting", kinds["todo"], run_rows.BADGES[RunStatus.PARTIAL]),
        ("Unread results", len(box.results), agent_rows.BADGES[State.READY]),
    )
    return [Tile(label, f"{count:,}" if fleet.daemon.server else "?", badge=badge) for label, count, badge in figures]


@derived
def need_rows(fleet: Fleet, limit: int) -> list[Row]:
    return [_row(fleet, item) for item in inbox(fleet).needs[:limit]]


@derived
def result_rows(fleet: Fleet, limit: int) -> list[Row]:
    return [_row(fleet, item) for item in inbox(fleet).results[:limit]]


def _row(fleet: Fleet, item: Item) -> Row:
    if item.todo:
        return _todo_row(fleet, item, item.todo)
    if not (agent := item.agent):
        return _memory_row(fleet)
    badge, notes = agent_rows.badge(fleet, agent), agent_rows.notes(fleet, agent)
    buttons = [button for button in agent_rows.controls(fleet, agent) if button.command not in ("answer", "seen")]
    if item.request:
        badge, notes = agent_rows.BADGES[State.NEEDS_INPUT], [agent_rows.request_note(item.request)]
        buttons[:0] = [agent_rows.answer_button(agent, item.request)] if fleet.daemon.connected else []
    elif item.kind != "dead":
        buttons.append(agent_rows.seen_button(agent, prominent=True))
    if item.kind == "dropped":
        badge, notes = DROPPED, [Note(DROPPED_TEXT, "orange")]
    return Row(
        item.id,
        shortened(agent.name),
        badge,
        (fleet.workspace_label(agent.workspace_id), agent.runtime),
        at=item.since,
        notes=tuple(notes),
        buttons=(*buttons, look("Show in Crew", "show-agent", agent.id)),
        select=look("Details", "select", item.id, agent.id),
    )


def _todo_row(fleet: Fleet, item: Item, todo: Todo) -> Row:
    assert todo.run
    badge, text = run_rows.BADGES[todo.run.status], run_rows.explanation(todo.run)
    buttons = run_rows.controls(fleet, todo, todo.run)
    if fleet.daemon.connected and todo_view.can_launch(fleet, todo):
        buttons.append(Button("Launch again", "launch", (todo.id,), prominent=item.agent is None))
    return Row(
        item.id,
        shortened(todo.title),
        badge,
        ("todo", folder_name(todo.run.directory), todo.run.runtime),
        at=item.since,
        notes=(Note(shortened(text), badge.tone),) if text else (),
        buttons=(*buttons, Button("Mark as done", "complete", (todo.id,))),
        select=look("Show the todo", "show-todo", todo.id),
    )


def _memory_row(fleet: Fleet) -> Row:
    floor = size(fleet.settings.memory_floor_mb << 20)
    row = Row("memory", f"{size(memory_shortage(fleet) or 0)} is free, under the floor of {floor}", LOW_MEMORY)
    buttons = [look("Open Memory", "show-memory", prominent=True)]
    if agents := closable(fleet):
        buttons.insert(0, Button(f"Reclaim {size(reclaim.held_by(fleet, agents))}", "reclaim", prominent=True))
    return replace(row, buttons=tuple(buttons))
