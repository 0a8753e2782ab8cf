"""The Todos page as data."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import pairwise

from paseo_ops.fleet import predecessors, progress
from paseo_ops.fleet.cost import todo_spend
from paseo_ops.fleet.deliveries import to_review
from paseo_ops.fleet.projects import project_at
from paseo_ops.fleet.queueing import passed_over
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.todos import jira
from paseo_ops.todos.cards import Card
from paseo_ops.todos.model import RunStatus, Todo
from paseo_ops.todos.order import in_order
from paseo_ops.views import agent_rows, delivery_rows, run_rows, stall_notes, todo_details
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import Passing
from paseo_ops.views.markup import markdown
from paseo_ops.views.reuse import reused
from paseo_ops.views.rows import PAGE, Badge, Block, Button, Note, Row, Tile, link
from paseo_ops.views.spend import spend_text
from paseo_ops.views.tiles import filter_tile
from paseo_ops.words import counted, folder_name, has_terms, shortened

TABS: dict[str, Callable[[Todo], bool]] = {
    "Open": lambda todo: not todo.deleted_at and not todo.done,
    "Done": lambda todo: not todo.deleted_at and todo.done,
    "All": lambda todo: not todo.deleted_at,
    "Deleted": lambda todo: bool(todo.deleted_at),
}
QUEUED = Badge("Queued", "violet", "schedule")
TILES = {
    "waiting": ("Waiting for you", run_rows.BADGES[RunStatus.WAITING]),
    "running": ("Running", run_rows.BADGES[RunStatus.WORKING]),
    "queued": ("Queued", QUEUED),
    "open": ("With no agent", Badge("", "gray", "radio_button_unchecked")),
    "done": ("Done", run_rows.BADGES[RunStatus.DELIVERED]),
}


@dataclass(frozen=True)
class TodoQuery:
    today: date
    tab: str = "Open"
    search: str = ""
    selected: str | None = None
    limit: int = PAGE
    all_cards: bool = False
    project: str | None = None
    statuses: frozenset[str] = frozenset()
    """The pressed tiles. They count todos of any tab but Deleted, and so list them too."""


def todo_tiles(fleet: Fleet, pressed: Set[str] = frozenset(), project: str | None = None) -> list[Tile]:
    counts = _counts(fleet, project)
    return [filter_tile(fleet, name, label, counts[name], badge, pressed) for name, (label, badge) in TILES.items()]


@derived
def _counts(fleet: Fleet, project: str | None) -> Counter[str]:
    if not project:
        return progress.todo_counts(fleet)
    return Counter(progress.todo_status(fleet, todo) for todo in listed(fleet, "All", "", project))


@derived
def listed(
    fleet: Fleet, tab: str, search: str, project: str | None = None, statuses: frozenset[str] = frozenset()
) -> list[Todo]:
    """By priority; what is finished, by when that was."""
    found = reused(fleet, (listed, tab, search, project), (), lambda: _sorted(fleet, tab, search, project))
    return [todo for todo in found if progress.todo_status(fleet, todo) in statuses] if statuses else found


def _sorted(fleet: Fleet, tab: str, search: str, project: str | None) -> list[Todo]:
    found = _filtered(fleet, [*filter(TABS[tab], fleet.todos.values())], search, project)
    ended = {todo.id: moment for todo in found if (moment := todo.deleted_at or todo.completed_at)}
    finished = sorted((todo for todo in found if todo.id in ended), key=lambda todo: ended[todo.id], reverse=True)
    return in_order(todo for todo in found if todo.id not in ended) + finished


def todo_rows(
    fleet: Fleet, query: TodoQuery, cards: Callable[[str, int], list[Card]], sync_errors: Mapping[str, str]
) -> tuple[list[Row], int]:
    """The first rows, and how many more todos there are. The selected todo is opened, and always among them."""
    statuses = query.statuses.intersection(TILES)
    found = listed(fleet, "All" if statuses else query.tab, query.search, query.project, statuses)
    below = dict(pairwise(todo.id for todo in found[: query.limit + 1]))
    above = {lower: upper for upper, lower in below.items()}
    shown = found[: query.limit]
    selected = fleet.todos.get(query.selected or "")
    if selected and not selected.deleted_at and all(todo is not selected for todo in shown):
        shown.insert(0, selected)
    rows = []
    for todo in shown:
        row = _row(fleet, todo.id, query.today, above.get(todo.id), below.get(todo.id))
        if error := sync_errors.get(todo.id):
            row = replace(row, notes=(*row.notes, Note(f"Not synced. {error}", "red")))
        if todo is selected:
            rows += [
                replace(row, opened=True, blocks=todo_details.blocks(todo)),
                *todo_details.subtask_rows(fleet, todo),
                *todo_details.rows_of_runs(fleet, todo, cards, query.all_cards),
            ]
        else:
            if todo.run and progress.is_briefed(fleet, todo.run) and not todo.done:
                said = (Block("Its briefing", html=markdown.excerpt(card.reply)) for card in cards(todo.run.id, 1))
                row = replace(row, blocks=tuple(said))
            rows.append(row)
    return rows, max(0, len(found) - query.limit)


def unmerged_rows(fleet: Fleet, query: TodoQuery) -> tuple[list[Row], int]:
    """Done todos whose work still waits in its worktree. They follow the open ones, and share their filters."""
    if query.tab != "Open" or query.statuses:
        return [], 0
    found = _filtered(fleet, [todo for todo, _ in to_review(fleet).values() if todo.done], query.search, query.project)
    ids = [todo.id for todo in found if todo.id != query.selected]
    return [_row(fleet, each, query.today, None, None) for each in ids[: query.limit]], len(ids[query.limit :])


def _filtered(fleet: Fleet, todos: list[Todo], search: str, project: str | None) -> list[Todo]:
    if terms := search.casefold().split():
        todos = [todo for todo in todos if _matches(todo, terms)]
    return [todo for todo in todos if project_at(fleet, todo.project) == project] if project else todos


def _matches(todo: Todo, terms: list[str]) -> bool:
    subtasks = (subtask.title for subtask in todo.subtasks)
    return has_terms(terms, todo.title, todo.notes, todo.project, todo.jira_override or "", *subtasks)


def _row(fleet: Fleet, todo_id: str, today: date, above: str | None, below: str | None) -> Row:
    todo = fleet.todos[todo_id]
    build = partial(_new_row, fleet, todo, today, above, below)
    if todo.queued or todo.after:  # It tells of other todos' agents.
        return build()
    return reused(fleet, (_row, todo_id, today, above, below), [run.agent_id for run in todo.runs], build)


def _new_row(fleet: Fleet, todo: Todo, today: date, above: str | None, below: str | None) -> Row:
    if todo.deleted_at:
        buttons = present(on_todo.RESTORE.button(fleet, todo, True), on_todo.PURGE.button(fleet, todo))
        label = f"deleted by {todo.deleted_by}"
        return Row(todo.id, shortened(todo.title), at=todo.deleted_at, at_label=label, buttons=buttons)
    in_review = todo.id in to_review(fleet)
    ticked = len(todo.subtasks) - len(todo.open_subtasks)
    facts = (
        f"due {todo.due}" if todo.due else "",
        folder_name(todo.project),
        todo.ticket(fleet.settings.jira_projects),
        _after(fleet, todo),
        *(delivery_rows.facts(fleet, todo.run) if todo.run and run_rows.evidence(fleet, todo.run) else ()),
        f"{ticked} of {counted(len(todo.subtasks), 'subtask')}" if todo.subtasks else "",
        spend_text(todo_spend(fleet, todo)),
    )
    return Row(
        todo.id,
        shortened(todo.title),
        _badge(fleet, todo),
        tuple(filter(None, facts)),
        notes=tuple(_notes(fleet, todo, today)),
        buttons=_buttons(fleet, todo, _moves(fleet, todo, above, below)),
        select=on_page.SELECT_TODO.button(fleet, todo.id),
        tick=None if in_review else on_todo.COMPLETE.button(fleet, todo) or on_todo.REOPEN.button(fleet, todo),
        ticked=todo.done and not in_review,
    )


def _badge(fleet: Fleet, todo: Todo) -> Badge | None:
    if todo.queued:
        return QUEUED
    if not todo.run:
        return None
    now = progress.standing(fleet, todo.run)
    # On a todo that was ticked by hand, only an agent that is still at work is worth a word.
    return (
        None
        if todo.done and not (now.delivered or now.under_way or todo.id in to_review(fleet))
        else run_rows.badge(fleet, todo.run)
    )


def _notes(fleet: Fleet, todo: Todo, today: date) -> Iterator[Note]:
    if todo.run and (agent := fleet.agents.get(todo.run.agent_id or "")):
        yield from map(agent_rows.request_note, agent.pending_permissions)
        yield from stall_notes.notes(fleet, agent)
    if todo.run and run_rows.evidence(fleet, todo.run):
        yield from delivery_rows.notes(fleet, todo.run)
    if not todo.done:
        if todo.due and todo.due < today:
            yield Note(f"Overdue by {counted((today - todo.due).days, 'day')}", "red")
        if todo.run and (text := run_rows.explanation(fleet, todo.run)):
            yield Note(shortened(text), run_rows.badge(fleet, todo.run).tone)
        if todo.queued and (reason := passed_over(fleet, todo)):
            yield Note(reason, "violet")
        there = todo.google.get(fleet.settings.google_list_id)
        if there and there.remote and there.remote.done and "done" not in there.edited:
            yield Note("Completed in Google Tasks while subtasks were open here.", "orange")
    elif todo.run and (text := run_rows.failure_since_delivery(fleet, todo.run)):
        yield Note(shortened(text), "red")
    if todo.conflicts:
        yield Note("Changed both here and in Google Tasks. Its details keep the value that lost.", "orange")


def _after(fleet: Fleet, todo: Todo) -> str:
    """A queued todo has a note instead, for as long as it waits."""
    if todo.done or todo.queued or not (names := predecessors.awaited(fleet, todo)):
        return ""
    return f"after {' and '.join(names)}"


def _moves(fleet: Fleet, todo: Todo, above: str | None, below: str | None) -> tuple[Button, ...]:
    return present(
        on_todo.MOVE_UP.button(fleet, Passing(todo, fleet.todos[above])) if above else None,
        on_todo.MOVE_DOWN.button(fleet, Passing(todo, fleet.todos[below])) if below else None,
        on_todo.MOVE_TO_TOP.button(fleet, todo) if above else None,
    )


def _buttons(fleet: Fleet, todo: Todo, moves: tuple[Button, ...]) -> tuple[Button, ...]:
    of_its_run = run_rows.buttons(fleet, todo, todo.run) if todo.run else ()
    next_step = not any(button.prominent for button in of_its_run)
    changes = (on_todo.EDIT, on_todo.ADD_SUBTASK, on_todo.AFTER, on_todo.MOVE_TO_PROJECT, on_todo.FORGET_CONFLICTS)
    ticket = todo.ticket(fleet.settings.jira_projects)
    return present(
        *of_its_run,
        on_todo.LAUNCH.button(fleet, todo, next_step, "Launch again" if todo.run else ""),
        on_todo.QUEUE.button(fleet, todo, next_step),
        on_todo.RELEASE.button(fleet, todo, todo.done),
        *link(ticket, jira.link(fleet.settings.jira_url, ticket), prominent=True),
        *(control.button(fleet, todo) for control in changes),
        *moves,
        on_todo.COMPLETE.button(fleet, todo),
        on_todo.DELETE.button(fleet, todo),
    )
