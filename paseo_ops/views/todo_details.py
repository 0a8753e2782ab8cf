"""What an opened todo shows: its texts, subtasks and runs."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from paseo_ops.clock import EPOCH
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos import checklist
from paseo_ops.todos.cards import Card
from paseo_ops.todos.model import Run, Todo
from paseo_ops.views import run_rows
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import TodoSubtask
from paseo_ops.views.rows import Block, Note, Row
from paseo_ops.words import shortened

CARDS_SHOWN = 10


def blocks(todo: Todo) -> tuple[Block, ...]:
    lost = (
        Block(f"The {each.field} that lost, from {each.origin}", each.value or "(empty)") for each in todo.conflicts
    )
    project = [Block("Project", todo.project)] if todo.project else []
    title = [Block("Title", todo.title)] if shortened(todo.title) != todo.title else []
    return *title, Block("Notes", todo.notes or "None."), *project, *lost


def subtask_rows(fleet: Fleet, todo: Todo) -> Iterator[Row]:
    for subtask, depth in checklist.outline(todo):
        it = TodoSubtask(todo, subtask)
        yield Row(
            f"{todo.id}:{subtask.id}",
            shortened(subtask.title),
            blocks=() if shortened(subtask.title) == subtask.title else (Block("Title", subtask.title),),
            facts=(f"added by {'the agent' if subtask.source == 'agent' else subtask.added_by or 'a person'}",),
            buttons=present(
                on_todo.ADD_SUBTASK_BELOW.button(fleet, it),
                on_todo.RENAME_SUBTASK.button(fleet, it),
                on_todo.REMOVE_SUBTASK.button(fleet, it),
            ),
            tick=on_todo.TICK.button(fleet, it) or on_todo.UNTICK.button(fleet, it),
            ticked=subtask.done,
            rails=" " * (depth + 1),
        )


def rows_of_runs(fleet: Fleet, todo: Todo, cards: Callable[[str, int], list[Card]], all_cards: bool) -> Iterator[Row]:
    for number, run in reversed(list(enumerate(todo.runs, 1))):
        shown = [*map(run_rows.card_block, cards(run.id, run.cursor.turns + 1 if all_cards else CARDS_SHOWN))]
        shown += (Block(f"The queue: {step.kind.label}", step.reason, at=step.at) for step in run.steps)
        shown.sort(key=lambda block: block.at or EPOCH, reverse=True)
        if run.cursor.turns > CARDS_SHOWN and not all_cards:
            shown.append(Block("Earlier turns", button=on_page.SHOW_ALL_CARDS.button(fleet, todo.id)))
        yield Row(
            run.id,
            f"Run {number}",
            run_rows.badge(fleet, run),
            _facts(run),
            at=run.started_at,
            at_label="started",
            notes=(Note(run.note),) if run.note else (),
            buttons=tuple(replace(each, prominent=bool(each.href)) for each in run_rows.buttons(fleet, todo, run)),
            blocks=tuple(shown),
            select=on_page.OPEN_AGENT.button(fleet, agent) if (agent := fleet.agent_of(run)) else None,
            rails=" ",
        )


def _facts(run: Run) -> tuple[str, ...]:
    launch = run.launch
    unattended = ("no longer unattended" if run.unattended.ended else "unattended") if run.unattended else ""
    facts = (launch.preset_label, launch.runtime, launch.mode_label or launch.mode, launch.directory, unattended)
    return tuple(filter(None, facts))
