"""The Inbox page as data."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from paseo_ops.crew.state import State
from paseo_ops.fleet.cost import todo_spend
from paseo_ops.fleet.deliveries import Verdict, to_review
from paseo_ops.fleet.inbox import Inbox, InboxItem, inbox
from paseo_ops.fleet.memory import runaways
from paseo_ops.fleet.night import stuck
from paseo_ops.fleet.projects import agents_projects, project_at, project_of
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.todos.model import RunStatus, Todo, TodoRun
from paseo_ops.views import agent_facts, agent_rows, delivery_rows, run_rows, stall_notes
from paseo_ops.views.agent_facts import cost_text
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import Asking
from paseo_ops.views.memory_alerts import runaway_row, shortage_row
from paseo_ops.views.queue_view import stuck_row
from paseo_ops.views.reuse import reused
from paseo_ops.views.rows import Badge, Button, Note, Row, Tile
from paseo_ops.views.tiles import filter_tile
from paseo_ops.words import folder_name, has_terms, shortened

DROPPED_TEXT = "It was waiting for an answer when the daemon restarted or closed it."


class InboxFilter(NamedTuple):
    label: str
    badge: Badge
    kinds: tuple[str, ...]


GROUPS = {
    "requests": InboxFilter("Requests", agent_rows.BADGES[State.NEEDS_INPUT], ("request", "dropped")),
    "failed": InboxFilter("Failed or dead", agent_rows.BADGES[State.FAILED], ("failure", "dead", "cut_off")),
    "stalled": InboxFilter("Silent or looping", stall_notes.BADGES["silent"], ("silent", "looping")),
    "todos": InboxFilter("Todos waiting", run_rows.BADGES[RunStatus.PARTIAL], ("todo", "queue")),
    "review": InboxFilter("To review", delivery_rows.BADGES[Verdict.UNCHECKED], ("to_review",)),
    "results": InboxFilter("Unread results", agent_rows.BADGES[State.READY], ("result",)),
}
"""The filtering counts above the Inbox, by their names in the URL."""


@dataclass(frozen=True)
class InboxQuery:
    groups: frozenset[str] = frozenset()
    project: str | None = None
    search: str = ""

    def admits(self, kind: str) -> bool:
        return not self.groups or any(kind in GROUPS[name].kinds for name in self.groups)


EVERYTHING = InboxQuery()


@derived
def inbox_tiles(fleet: Fleet, query: InboxQuery = EVERYTHING, kinds_elsewhere: tuple[str, ...] = ()) -> list[Tile]:
    """The count of each group, among the items that match the project and the search."""
    every_group = replace(query, groups=frozenset())
    box = filtered_inbox(fleet, every_group)
    counts, tiles = Counter[str](item.kind for item in (*box.needs, *box.results)), []
    counts.update([*kinds_elsewhere, *["to_review"] * len(filtered_deliveries(fleet, every_group))])
    for name, group in GROUPS.items():
        count = sum(counts[kind] for kind in group.kinds)
        known = count if fleet.daemon.server or set(group.kinds) & set(kinds_elsewhere) else None
        tiles.append(filter_tile(fleet, name, group.label, known, group.badge, query.groups))
    return tiles


@derived
def filtered_inbox(fleet: Fleet, query: InboxQuery) -> Inbox:
    box, terms = inbox(fleet), query.search.casefold().split()

    def wanted(item: InboxItem) -> bool:
        in_project = not query.project or _project(fleet, item) == query.project
        return query.admits(item.kind) and in_project and _matches(fleet, item, terms)

    return Inbox([*filter(wanted, box.needs)], [*filter(wanted, box.results)])


@derived
def filtered_deliveries(fleet: Fleet, query: InboxQuery) -> list[TodoRun]:
    terms = query.search.casefold().split()
    return [
        TodoRun(todo, run)
        for todo, run in (to_review(fleet).values() if query.admits("to_review") else ())
        if not query.project or project_at(fleet, run.launch.project) == query.project
        if has_terms(terms, todo.title, run.launch.runtime, run.launch.project, run.branch.name if run.branch else "")
    ]


def delivery_row(fleet: Fleet, it: TodoRun) -> Row:
    todo, run = it
    agent = fleet.agents.get(run.agent_id or "")
    show_todo = on_page.SHOW_TODO.button(fleet, todo.id)
    return Row(
        f"review:{todo.id}",
        shortened(todo.title),
        run_rows.badge(fleet, run),
        (folder_name(run.launch.project), *delivery_rows.facts(fleet, run), run.launch.runtime),
        at=run.changed_at,
        figure=cost_text(todo_spend(fleet, todo)),
        notes=(*delivery_rows.notes(fleet, run), *delivery_rows.summary(fleet, run)),
        buttons=present(*run_rows.buttons(fleet, todo, run), show_todo),
        select=on_page.OPEN_AGENT.button(fleet, agent) if agent else show_todo,
    )


@derived
def need_rows(fleet: Fleet, limit: int, query: InboxQuery = EVERYTHING) -> list[Row]:
    return [_row(fleet, item) for item in filtered_inbox(fleet, query).needs[:limit]]


@derived
def result_rows(fleet: Fleet, limit: int, query: InboxQuery = EVERYTHING) -> list[Row]:
    return [_row(fleet, item) for item in filtered_inbox(fleet, query).results[:limit]]


@derived
def inbox_projects(fleet: Fleet) -> frozenset[str]:
    """The projects to filter by. Those with nothing waiting are included, so that the choices stay stable."""
    return agents_projects(fleet) | {_project(fleet, item) for item in inbox(fleet).needs}


def _project(fleet: Fleet, item: InboxItem) -> str:
    if item.agent:
        return project_of(fleet, item.agent)
    return project_at(fleet, item.todo.run.launch.directory) if item.todo and item.todo.run else ""


def _matches(fleet: Fleet, item: InboxItem, terms: list[str]) -> bool:
    """Whether an item matches a search. A request's text is not searched, or a viewer could guess at it."""
    title = item.todo.title if item.todo else ""
    return agent_facts.matches(fleet, item.agent, terms, title) if item.agent else has_terms(terms, title)


def _row(fleet: Fleet, item: InboxItem) -> Row:
    if item.todo or not item.agent:  # These rows can depend on several crews, so they are not cached.
        return _new_row(fleet, item)
    return reused(fleet, (_row, item.id, item.since), [item.agent.id], lambda: _new_row(fleet, item))


def _new_row(fleet: Fleet, item: InboxItem) -> Row:
    if item.todo:
        return _todo_row(fleet, item, item.todo)
    if item.kind == "queue" and (held := stuck(fleet)):
        return stuck_row(fleet, held)
    if not (agent := item.agent):
        return shortage_row(fleet, on_page.SHOW_MEMORY.button(fleet, None, True))
    if item.kind == "runaway":
        return runaway_row(fleet, item, runaways(fleet)[agent.id])
    badge, notes = agent_facts.badge(fleet, agent), agent_rows.notes(fleet, agent)
    of_the_item = (on_agent.ANSWER.name, on_agent.MARK_AS_SEEN.name)
    buttons: list[Button | None] = [
        each for each in agent_rows.buttons(fleet, agent) if each.command not in of_the_item
    ]
    if item.request:
        badge, notes = agent_rows.BADGES[State.NEEDS_INPUT], [agent_rows.request_note(item.request)]
        buttons.insert(0, on_agent.ANSWER.button(fleet, Asking(agent, item.request), True))
    elif item.kind == "result":
        notes += agent_facts.result_notes(fleet, agent)
        buttons.insert(0, agent_rows.seen_button(fleet, agent, prominent=True))
    else:
        buttons.append(agent_rows.seen_button(fleet, agent, prominent=True))
    if item.kind == "dropped":
        notes = [*map(agent_rows.request_note, fleet.recall(agent).asked), Note(DROPPED_TEXT)]
    return Row(
        item.id,
        shortened(agent.name),
        badge,
        (fleet.workspace_label(agent.workspace_id), agent.runtime),
        at=item.since,
        notes=tuple(notes),
        buttons=present(*buttons, on_page.SHOW_AGENT.button(fleet, agent)),
        select=on_page.OPEN_AGENT.button(fleet, agent),
    )


def _todo_row(fleet: Fleet, item: InboxItem, todo: Todo) -> Row:
    assert todo.run
    badge, text = run_rows.badge(fleet, todo.run), run_rows.explanation(fleet, todo.run)
    evidence = delivery_rows.notes(fleet, todo.run) if run_rows.evidence(fleet, todo.run) else ()
    show_todo = on_page.SHOW_TODO.button(fleet, todo.id)
    again = on_todo.LAUNCH.button(fleet, todo, item.agent is None, "Launch again")
    where = fleet.workspace_label(item.agent.workspace_id) if item.agent else folder_name(todo.run.launch.directory)
    return Row(
        item.id,
        shortened(todo.title),
        badge,
        ("todo", where, todo.run.launch.runtime),
        at=item.since,
        notes=(*([Note(shortened(text))] if text else []), *evidence),
        buttons=present(
            *run_rows.buttons(fleet, todo, todo.run), again, on_todo.COMPLETE.button(fleet, todo), show_todo
        ),
        select=on_page.OPEN_AGENT.button(fleet, item.agent) if item.agent else show_todo,
    )
