"""The Todos page as data."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date

from paseo_ops.fleet import progress
from paseo_ops.fleet.cost import spend, todo_crew
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.todos import checklist, jira
from paseo_ops.todos.cards import Card
from paseo_ops.todos.model import RunStatus, Todo
from paseo_ops.todos.order import in_order
from paseo_ops.views import run_rows
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import TodoSubtask
from paseo_ops.views.rows import PAGE, Badge, Block, Button, Note, Row, Tile, link
from paseo_ops.views.spend import spend_text
from paseo_ops.words import counted, folder_name, shortened

TABS: dict[str, Callable[[Todo], bool]] = {
    "Open": lambda todo: not todo.deleted_at and not todo.done,
    "Done": lambda todo: not todo.deleted_at and todo.done,
    "All": lambda todo: not todo.deleted_at,
    "Deleted": lambda todo: bool(todo.deleted_at),
}
QUEUED = Badge("Queued", "violet", "schedule")
CARDS_SHOWN = 10


@dataclass(frozen=True)
class TodoQuery:
    today: date
    tab: str = "Open"
    search: str = ""
    selected: str | None = None
    limit: int = PAGE
    all_cards: bool = False


def todo_tiles(fleet: Fleet) -> list[Tile]:
    counts, badges = progress.todo_counts(fleet), run_rows.BADGES
    return [
        Tile("Waiting for you", f"{counts['waiting']:,}", badge=badges[RunStatus.WAITING]),
        Tile("Running", f"{counts['running']:,}", badge=badges[RunStatus.WORKING]),
        Tile("Queued", f"{counts['queued']:,}", badge=QUEUED),
        Tile("With no agent", f"{counts['open']:,}", badge=Badge("", "gray", "radio_button_unchecked")),
        Tile("Done", f"{counts['done']:,}", badge=badges[RunStatus.DELIVERED]),
    ]


@derived
def listed(fleet: Fleet, tab: str, search: str) -> list[Todo]:
    """By priority; what is finished, by when that was."""
    terms = search.casefold().split()
    found = [todo for todo in fleet.todos.values() if TABS[tab](todo) and (not terms or _matches(todo, terms))]
    ended = {todo.id: moment for todo in found if (moment := todo.deleted_at or todo.completed_at)}
    finished = sorted((todo for todo in found if todo.id in ended), key=lambda todo: ended[todo.id], reverse=True)
    return in_order(todo for todo in found if todo.id not in ended) + finished


def todo_rows(
    fleet: Fleet, query: TodoQuery, cards: Callable[[str, int], list[Card]], sync_errors: Mapping[str, str]
) -> tuple[list[Row], int]:
    """The first rows, and how many more todos there are. The selected todo is opened, and always among them."""
    found = listed(fleet, query.tab, query.search)
    shown = found[: query.limit]
    selected = fleet.todos.get(query.selected or "")
    if selected and not selected.deleted_at and all(todo is not selected for todo in shown):
        shown.insert(0, selected)
    rows = []
    for todo in shown:
        row = _row(fleet, todo.id, query.today)
        if error := sync_errors.get(todo.id):
            row = replace(row, notes=(*row.notes, Note(f"Not synced. {error}", "red")))
        if todo is selected:
            rows += [
                replace(row, opened=True, blocks=_details(todo)),
                *_subtask_rows(fleet, todo),
                *_run_rows(fleet, todo, cards, query.all_cards),
            ]
        else:
            if todo.run and run_rows.is_briefed(fleet, todo.run) and not todo.done:
                row = replace(row, blocks=tuple(Block("Its briefing", card.reply) for card in cards(todo.run.id, 1)))
            rows.append(row)
    return rows, max(0, len(found) - query.limit)


def queue_rows(fleet: Fleet, limit: int = PAGE) -> list[Row]:
    rows = []
    for place, todo in enumerate(progress.queue(fleet)[:limit]):
        assert todo.queued
        launch = todo.queued.launch
        hold = "" if place else progress.queue_hold(fleet) or progress.memory_hold(fleet) or "Starts next."
        moves = (on_todo.QUEUE_UP.button(fleet, todo, True), on_todo.QUEUE_FIRST.button(fleet, todo))
        rows.append(
            Row(
                f"queued:{todo.id}",
                f"{place + 1}. {shortened(todo.title)}",
                facts=(launch.preset.label, launch.directory, f"queued by {todo.queued.by}"),
                notes=(Note(hold, "violet"),) if hold else (),
                buttons=present(*moves, on_todo.UNQUEUE.button(fleet, todo, True)),
            )
        )
    return rows


def _matches(todo: Todo, terms: list[str]) -> bool:
    subtasks = (subtask.title for subtask in todo.subtasks)
    text = "\n".join((todo.title, todo.notes, todo.project, todo.jira_override or "", *subtasks)).casefold()
    return all(term in text for term in terms)


@derived
def _row(fleet: Fleet, todo_id: str, today: date) -> Row:
    todo = fleet.todos[todo_id]
    if todo.deleted_at:
        buttons = present(on_todo.RESTORE.button(fleet, todo, True), on_todo.PURGE.button(fleet, todo))
        label = f"deleted by {todo.deleted_by}"
        return Row(todo.id, shortened(todo.title), at=todo.deleted_at, at_label=label, buttons=buttons)
    crew = todo_crew(fleet, todo)
    ticked = len(todo.subtasks) - len(todo.open_subtasks)
    facts = (
        f"due {todo.due}" if todo.due else "",
        folder_name(todo.project),
        todo.jira_key,
        f"{ticked} of {counted(len(todo.subtasks), 'subtask')}" if todo.subtasks else "",
        spend_text(spend(fleet, (agent.id for agent in crew))),
    )
    return Row(
        todo.id,
        shortened(todo.title),
        _badge(fleet, todo),
        tuple(filter(None, facts)),
        notes=tuple(_notes(fleet, todo, today)),
        buttons=_buttons(fleet, todo),
        select=on_page.SELECT_TODO.button(fleet, todo.id),
        tick=on_todo.COMPLETE.button(fleet, todo) or on_todo.REOPEN.button(fleet, todo),
        ticked=todo.done,
    )


def _badge(fleet: Fleet, todo: Todo) -> Badge | None:
    if todo.queued:
        return QUEUED
    status = progress.standing(fleet, todo.run).status if todo.run else None
    # On a todo that was ticked by hand, only an agent that is still at work is worth a word.
    stale = todo.done and status not in (RunStatus.DELIVERED, *progress.RUNNING)
    return None if status is None or stale else run_rows.BADGES[status]


def _notes(fleet: Fleet, todo: Todo, today: date) -> Iterator[Note]:
    if not todo.done:
        if todo.due and todo.due < today:
            yield Note(f"Overdue by {counted((today - todo.due).days, 'day')}", "red")
        if todo.run and (text := run_rows.explanation(fleet, todo.run)):
            yield Note(shortened(text), run_rows.badge(fleet, todo.run).tone)
        there = todo.google.get(fleet.settings.google_list_id)
        if there and there.remote and there.remote.done and "done" not in there.edited:
            yield Note("Completed in Google Tasks while subtasks were open here.", "orange")
    if todo.conflicts:
        yield Note("Changed both here and in Google Tasks. Its details keep the value that lost.", "orange")


def _buttons(fleet: Fleet, todo: Todo) -> tuple[Button, ...]:
    of_its_run = run_rows.buttons(fleet, todo, todo.run) if todo.run else ()
    next_step = not any(button.prominent for button in of_its_run)
    changes = (on_todo.EDIT, on_todo.ADD_SUBTASK, on_todo.FORGET_CONFLICTS, on_todo.DELETE)
    return present(
        *of_its_run,
        on_todo.LAUNCH.button(fleet, todo, next_step, "Launch again" if todo.run else ""),
        on_todo.QUEUE.button(fleet, todo, next_step),
        on_todo.RELEASE.button(fleet, todo, todo.done),
        *link(todo.jira_key, jira.link(fleet.settings.jira_url, todo.jira_key), prominent=True),
        *(control.button(fleet, todo) for control in changes),
    )


def _details(todo: Todo) -> tuple[Block, ...]:
    lost = (
        Block(f"The {each.field} that lost, from {each.origin}", each.value or "(empty)") for each in todo.conflicts
    )
    project = [Block("Project", todo.project)] if todo.project else []
    return Block("Notes", todo.notes or "None.", todo.updated_at), *project, *lost


def _subtask_rows(fleet: Fleet, todo: Todo) -> Iterator[Row]:
    for subtask, depth in checklist.outline(todo):
        it = TodoSubtask(todo, subtask)
        yield Row(
            f"{todo.id}:{subtask.id}",
            shortened(subtask.title),
            facts=(f"added by {'the agent' if subtask.source == 'agent' else subtask.added_by or 'a person'}",),
            buttons=present(on_todo.ADD_SUBTASK_BELOW.button(fleet, it), on_todo.REMOVE_SUBTASK.button(fleet, it)),
            tick=on_todo.TICK.button(fleet, it) or on_todo.UNTICK.button(fleet, it),
            ticked=subtask.done,
            rails=" " * (depth + 1),
        )


def _run_rows(fleet: Fleet, todo: Todo, cards: Callable[[str, int], list[Card]], all_cards: bool) -> Iterator[Row]:
    for number, run in reversed(list(enumerate(todo.runs, 1))):
        blocks = [*map(run_rows.card_block, cards(run.id, run.turns + 1 if all_cards else CARDS_SHOWN))]
        if run.turns > CARDS_SHOWN and not all_cards:
            blocks.append(Block("Earlier turns", button=on_page.SHOW_ALL_CARDS.button(fleet, todo.id)))
        yield Row(
            run.id,
            f"Run {number}",
            run_rows.badge(fleet, run),
            tuple(filter(None, (run.preset_label, run.runtime, run.mode, run.directory))),
            at=run.started_at,
            at_label="started",
            notes=(Note(run.note),) if run.note else (),
            buttons=tuple(replace(each, prominent=bool(each.href)) for each in run_rows.buttons(fleet, todo, run)),
            blocks=tuple(blocks),
            rails=" ",
        )
