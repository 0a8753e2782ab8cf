"""The Todos page."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, tzinfo
from functools import partial
from itertools import pairwise

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet import progress, queue
from paseo_ops.fleet.cost import todo_spend
from paseo_ops.fleet.deliveries import Verdict, to_review
from paseo_ops.fleet.projects import project_at
from paseo_ops.fleet.queue import passed_over, queue_head
from paseo_ops.fleet.snapshot import Fleet, derived, stall
from paseo_ops.todos import jira
from paseo_ops.todos.cards import Card
from paseo_ops.todos.markers import without_markers
from paseo_ops.todos.model import Queued, RunStatus, Todo
from paseo_ops.todos.order import in_order
from paseo_ops.views import agent_rows, delivery_rows, run_rows, todo_details
from paseo_ops.views.agent_rows import cost_text
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.navigation import filter_tile, unless_all_zero
from paseo_ops.views.controls.settings import PAUSE_QUEUE, RESUME_QUEUE
from paseo_ops.views.controls.targets import TodoMove
from paseo_ops.views.controls.todos import QUEUE_SEVERAL
from paseo_ops.views.live import Context, live
from paseo_ops.views.markup.markdown import first_lines
from paseo_ops.views.reuse import reused
from paseo_ops.views.rows import PAGE, Badge, Board, Button, Note, Row, Tile, link
from paseo_ops.words import counted, folder_name, has_terms, shortened, size

ReadCards = Callable[[str, int], list[Card]]
"""Reads a run's newest cards, up to a count."""

QUEUED = run_rows.BADGES[RunStatus.QUEUED]
GROUPS = {
    "waiting": ("Needs you", run_rows.BADGES[RunStatus.WAITING]),
    "review": ("To review", delivery_rows.BADGES[Verdict.UNCHECKED]),
    "running": ("Running", run_rows.BADGES[RunStatus.WORKING]),
    "queued": ("Queued", QUEUED),
    "open": ("Backlog", Badge("", "gray", "radio_button_unchecked")),
    "done": ("Done", run_rows.BADGES[RunStatus.DELIVERED]),
    "deleted": ("Deleted", Badge("", "gray", "delete")),
}
"""The groups of todos in workflow order, by their names in the URL. Each todo is in exactly one."""
UNFINISHED = frozenset(GROUPS) - {"done", "deleted"}
SHOWN_BY = {"Done": ("done",), "All": (*UNFINISHED, "done"), "Deleted": ("deleted",)}
"""The groups that the URL's `show` stands for."""


@dataclass(frozen=True)
class TodoQuery:
    today: date
    groups: frozenset[str] = frozenset()
    """The pressed counts. With none, the unfinished groups are listed."""
    search: str = ""
    selected: str | None = None
    limit: int = PAGE
    all_cards: bool = False
    project: str | None = None


def group_of(fleet: Fleet, todo: Todo) -> str:
    if todo.deleted_at:
        return "deleted"
    status = progress.todo_status(fleet, todo)
    if status in ("open", "done") and todo.id in to_review(fleet):
        return "review"
    broke_off = todo.run and (todo.run.status == RunStatus.FAILED or todo.run.stopped_at_limit)
    return "waiting" if status == "open" and broke_off else status


def matching_todos(fleet: Fleet, search: str = "", project: str | None = None) -> list[Todo]:
    """The matching todos: open ones by priority, then done and deleted ones, newest first."""

    def in_list_order() -> list[Todo]:
        found = _filtered(fleet, list(fleet.todos.values()), search, project)
        ended = {todo.id: moment for todo in found if (moment := todo.deleted_at or todo.completed_at)}
        finished = sorted((todo for todo in found if todo.id in ended), key=lambda todo: ended[todo.id], reverse=True)
        return in_order(todo for todo in found if todo.id not in ended) + finished

    return reused(fleet, (matching_todos, search, project), (), in_list_order)


@derived
def _grouped(fleet: Fleet, search: str, project: str | None) -> dict[str, list[Todo]]:
    groups: dict[str, list[Todo]] = {name: [] for name in GROUPS}
    for todo in matching_todos(fleet, search, project):
        groups[group_of(fleet, todo)].append(todo)
    places = {todo_id: place for place, todo_id in enumerate(to_review(fleet))}
    groups["review"].sort(key=lambda todo: places[todo.id])
    groups["queued"].sort(key=lambda todo: todo.queued is not None)  # A run that has begun goes first.
    return groups


def todo_tiles(fleet: Fleet, query: TodoQuery) -> list[Tile]:
    """The count of each group, among the todos that match the project and the search."""
    groups = _grouped(fleet, query.search, query.project)
    return [
        filter_tile(fleet, name, label, len(groups[name]), badge, query.groups)
        for name, (label, badge) in GROUPS.items()
        if groups[name] or name != "deleted" or name in query.groups
    ]


def todo_rows(
    fleet: Fleet, query: TodoQuery, cards: ReadCards, sync_errors: Mapping[str, str], zone: tzinfo = UTC
) -> tuple[list[Row], int]:
    """The first rows under their headings, and how many more todos there are. The selected one is always among them."""
    rows, room, more = list[Row](), query.limit, 0
    selected = fleet.todos.get(query.selected or "")
    for name, members in _grouped(fleet, query.search, query.project).items():
        is_listed = name in (query.groups or UNFINISHED)
        found = members if is_listed else []
        shown = found[:room]
        below = dict(pairwise(todo.id for todo in found[: room + 1])) if name in ("queued", "open") else {}
        above = {lower: upper for upper, lower in below.items()}
        room, more = room - len(shown), more + len(found) - len(shown)
        if selected and group_of(fleet, selected) == name and all(todo is not selected for todo in shown):
            shown.insert(0, selected)
        if shown or (name == "queued" and is_listed and fleet.settings.queue_paused):
            rows += _heading(fleet, name, len(members), zone)
        for todo in shown:
            row = _row(fleet, todo.id, query.today, above.get(todo.id), below.get(todo.id))
            if error := sync_errors.get(todo.id):
                row = replace(row, notes=(*row.notes, Note(f"Not synced. {error}", "red")))
            is_opened = todo is selected and not todo.deleted_at
            rows += (
                _opened(fleet, todo, row, cards, query.all_cards) if is_opened else [_briefed(fleet, todo, row, cards)]
            )
    return rows, more


def _heading(fleet: Fleet, name: str, count: int, zone: tzinfo) -> list[Row]:
    """A group's heading with its buttons. The queue's is followed by the outages that hold it."""
    controls = {"queued": (PAUSE_QUEUE, RESUME_QUEUE), "open": (QUEUE_SEVERAL,)}.get(name, ())
    facts = (f"{count:,}", "paused" if name == "queued" and fleet.settings.queue_paused else "")
    buttons = present(*(control.button(fleet, None, True) for control in controls))
    heading = Row(f"group:{name}", GROUPS[name][0], facts=facts, buttons=buttons, style="group")
    return [heading, *(run_rows.outage_rows(fleet, zone) if name == "queued" else ())]


def _opened(fleet: Fleet, todo: Todo, row: Row, cards: ReadCards, all_cards: bool) -> list[Row]:
    return [
        replace(row, opened=True, blocks=todo_details.blocks(todo)),
        *todo_details.subtask_rows(fleet, todo),
        *todo_details.rows_of_runs(fleet, todo, cards, all_cards),
    ]


def _briefed(fleet: Fleet, todo: Todo, row: Row, cards: ReadCards) -> Row:
    """Adds the start of the agent's briefing to the row, if the run waits for a go-ahead."""
    if not (todo.run and progress.is_briefed(fleet, todo.run) and not todo.done):
        return row
    said = (Note(first_lines(without_markers(card.reply)), quoted=True) for card in cards(todo.run.id, 1))
    return replace(row, notes=(*row.notes, *said))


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
    if todo.queued or todo.after:  # This row depends on other todos' agents, so it is not cached.
        return build()
    return reused(fleet, (_row, todo_id, today, above, below), [run.agent_id for run in todo.runs], build)


def _new_row(fleet: Fleet, todo: Todo, today: date, above: str | None, below: str | None) -> Row:
    if todo.deleted_at:
        buttons = present(on_todo.RESTORE.button(fleet, todo, True), on_todo.PURGE.button(fleet, todo))
        label = f"deleted by {todo.deleted_by}"
        return Row(todo.id, shortened(todo.title), at=todo.deleted_at, at_label=label, buttons=buttons)
    agent = fleet.agent_of(todo.run)
    since = agent_rows.working_since(fleet, agent) if agent else None
    spend = todo_spend(fleet, todo)
    ticked = len(todo.subtasks) - len(todo.open_subtasks)
    facts = (
        f"due {todo.due}" if todo.due else "",
        _place(todo),
        todo.jira_key(fleet.settings.jira_projects),
        _after(fleet, todo),
        *(delivery_rows.facts(fleet, todo.run) if todo.run and run_rows.evidence(fleet, todo.run) else ()),
        f"{ticked} of {counted(len(todo.subtasks), 'subtask')}" if todo.subtasks else "",
        *(_how_queued(todo.queued) if todo.queued else ()),
        size(spend.memory) if spend.memory and todo.done else "",  # What Release crew would free.
    )
    return Row(
        todo.id,
        shortened(todo.title),
        _badge(fleet, todo),
        tuple(filter(None, facts)),
        at=since,
        running=since is not None,
        figure=cost_text(spend),
        notes=tuple(_notes(fleet, todo, today)),
        buttons=_buttons(fleet, todo, agent if since else None, _moves(fleet, todo, above, below)),
        select=on_page.SELECT_TODO.button(fleet, todo.id),
    )


def _badge(fleet: Fleet, todo: Todo) -> Badge | None:
    if todo.queued:
        return QUEUED
    if not todo.run:
        return None
    now = progress.effective_status(fleet, todo.run)
    # On a todo that was ticked by hand, only an agent that is still at work is worth a word.
    is_worth_a_word = not todo.done or now.delivered or now.under_way or todo.id in to_review(fleet)
    return run_rows.badge(fleet, todo.run) if is_worth_a_word else None


def _notes(fleet: Fleet, todo: Todo, today: date) -> Iterator[Note]:
    if agent := fleet.agent_of(todo.run):
        yield from map(agent_rows.request_note, agent.pending_permissions)
        yield from agent_rows.stall_notes(fleet, agent)
        yield from agent_rows.current_step(fleet, agent)
    if todo.run and run_rows.evidence(fleet, todo.run):
        yield from delivery_rows.notes(fleet, todo.run)
    if todo.run and todo.id in to_review(fleet):
        yield from delivery_rows.summary(fleet, todo.run)
    if not todo.done:
        if todo.due and todo.due < today:
            yield Note(f"Overdue by {counted((today - todo.due).days, 'day')}", "red")
        if todo.run and not progress.is_briefed(fleet, todo.run) and (text := run_rows.explanation(fleet, todo.run)):
            yield Note(shortened(text))
        if todo.queued and (reason := waits_for(fleet, todo)):
            yield Note(reason)
        there = todo.google.get(fleet.settings.google_list_id)
        if there and there.remote and there.remote.done and "done" not in there.edited:
            yield Note("Completed in Google Tasks while subtasks were open here.", "orange")
    elif todo.run and (text := run_rows.failure_since_delivery(fleet, todo.run)):
        yield Note(shortened(text))
    if todo.conflicts:
        yield Note("Changed both here and in Google Tasks. Its details keep the value that lost.", "orange")


def _how_queued(queued: Queued) -> tuple[str, str]:
    return queued.launch.preset.label, f"queued{' unattended' * queued.launch.unattended} by {queued.by}"


def waits_for(fleet: Fleet, todo: Todo) -> str | None:
    """Why a queued todo has not started, unless it is only that others are ahead of it."""
    if todo is queue_head(fleet):
        return progress.queue_hold(fleet) or progress.memory_hold(fleet) or "Starts next."
    return passed_over(fleet, todo)


def _place(todo: Todo) -> str:
    is_elsewhere = todo.project and todo.directory != todo.project
    return f"runs in {folder_name(todo.directory)}" if is_elsewhere else folder_name(todo.directory)


def _after(fleet: Fleet, todo: Todo) -> str:
    """The todo's predecessors. A queued todo names them in a note instead, for as long as it waits."""
    if todo.done or todo.queued or not (names := queue.awaited(fleet, todo)):
        return ""
    return f"after {' and '.join(names)}"


def _moves(fleet: Fleet, todo: Todo, above: str | None, below: str | None) -> tuple[Button, ...]:
    return present(
        on_todo.MOVE_UP.button(fleet, TodoMove(todo, fleet.todos[above])) if above else None,
        on_todo.MOVE_DOWN.button(fleet, TodoMove(todo, fleet.todos[below])) if below else None,
        on_todo.MOVE_TO_TOP.button(fleet, todo) if above else None,
    )


def _buttons(fleet: Fleet, todo: Todo, working: Agent | None, moves: tuple[Button, ...]) -> tuple[Button, ...]:
    of_its_run = run_rows.buttons(fleet, todo, todo.run) if todo.run else ()
    if working and not stall(fleet, working):  # A stalled run has Stop already.
        of_its_run = present(on_agent.STOP.button(fleet, working, True), *of_its_run)
    next_step = not any(button.prominent for button in of_its_run)
    changes = (on_todo.EDIT, on_todo.ADD_SUBTASK, on_todo.AFTER, on_todo.MOVE_TO_PROJECT, on_todo.FORGET_CONFLICTS)
    ticket = todo.jira_key(fleet.settings.jira_projects)
    return present(
        on_todo.CONFIRM_CHANGE.button(fleet, todo, True),
        on_todo.UNQUEUE.button(fleet, todo, True),
        *of_its_run,
        on_todo.LAUNCH.button(fleet, todo, next_step, "Launch again" if todo.run else ""),
        on_todo.QUEUE.button(fleet, todo, next_step),
        on_todo.RELEASE.button(fleet, todo, todo.done and next_step),
        *link(ticket, jira.link(fleet.settings.jira_url, ticket), prominent=True),
        *(control.button(fleet, todo) for control in changes),
        *moves,
        on_todo.COMPLETE.button(fleet, todo),
        on_todo.REOPEN.button(fleet, todo),
        on_todo.DELETE.button(fleet, todo),
    )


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
