"""The Inbox page as data."""

from collections import Counter

from paseo_ops.crew.state import State
from paseo_ops.fleet import reclaim
from paseo_ops.fleet.holdings import closable, memory_shortage
from paseo_ops.fleet.inbox import Item, inbox
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.todos.model import RunStatus, Todo
from paseo_ops.views import agent_rows, run_rows
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import Asking
from paseo_ops.views.rows import Badge, Button, Note, Row, Tile
from paseo_ops.words import folder_name, shortened, size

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
    of_the_item = (on_agent.ANSWER.name, on_agent.MARK_AS_SEEN.name)
    buttons: list[Button | None] = [
        each for each in agent_rows.buttons(fleet, agent) if each.command not in of_the_item
    ]
    if item.request:
        badge, notes = agent_rows.BADGES[State.NEEDS_INPUT], [agent_rows.request_note(item.request)]
        buttons.insert(0, on_agent.ANSWER.button(fleet, Asking(agent, item.request), True))
    else:
        buttons.append(agent_rows.seen_button(fleet, agent, prominent=True))
    if item.kind == "dropped":
        badge, notes = DROPPED, [Note(DROPPED_TEXT, "orange")]
    return Row(
        item.id,
        shortened(agent.name),
        badge,
        (fleet.workspace_label(agent.workspace_id), agent.runtime),
        at=item.since,
        notes=tuple(notes),
        buttons=present(*buttons, on_page.SHOW_AGENT.button(fleet, agent)),
        select=on_page.SELECT_ITEM.button(fleet, item.id),
    )


def _todo_row(fleet: Fleet, item: Item, todo: Todo) -> Row:
    assert todo.run
    badge, text = run_rows.badge(fleet, todo.run), run_rows.explanation(fleet, todo.run)
    again = on_todo.LAUNCH.button(fleet, todo, item.agent is None, "Launch again")
    return Row(
        item.id,
        shortened(todo.title),
        badge,
        ("todo", folder_name(todo.run.directory), todo.run.runtime),
        at=item.since,
        notes=(Note(shortened(text), badge.tone),) if text else (),
        buttons=present(*run_rows.buttons(fleet, todo, todo.run), again, on_todo.COMPLETE.button(fleet, todo)),
        select=on_page.SHOW_TODO.button(fleet, todo.id),
    )


def _memory_row(fleet: Fleet) -> Row:
    floor = size(fleet.settings.memory_floor_mb << 20)
    label = f"Reclaim {size(reclaim.held_by(fleet, closable(fleet)))}"
    buttons = present(on_agent.RECLAIM.button(fleet, None, True, label), on_page.SHOW_MEMORY.button(fleet, None, True))
    title = f"{size(memory_shortage(fleet) or 0)} is free, under the floor of {floor}"
    return Row("memory", title, LOW_MEMORY, buttons=buttons)
