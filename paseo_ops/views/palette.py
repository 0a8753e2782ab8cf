"""What the palette finds: pages, agents, workspaces and todos, an agent's controls, and past work by its text."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import tzinfo
from itertools import islice
from typing import TypeVar

from paseo_ops.crew.state import RANK
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.search import MAX_QUERY, Hit, todo_hits, turn_hits
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn
from paseo_ops.views import agent_rows, palette, sidebar
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Badge, Board, Note, Row
from paseo_ops.words import escape_controls, folder_name, has_terms, shortened

T = TypeVar("T")

MAX_PER_KIND = 8
WORKSPACE = Badge("Workspace", "gray", "folder")
TODO = Badge("Todo", "gray", "checklist")
DONE = Badge("Done todo", "gray", "task_alt")
PARTS = {
    "prompt": Badge("Prompt", "gray", "person"),
    "reply": Badge("Reply", "gray", "chat"),
    "error": Badge("Error", "red", "error"),
    "todo": TODO,
}
MAX_TURNS = 20


def found(fleet: Fleet, text: str, page_icons: Mapping[str, str], can_act: bool) -> list[Row]:
    """Search results by name, prefix matches first. With no text: the pages, and the most urgent agents."""
    terms = text.casefold().split()
    rows = [*_pages(fleet, terms, page_icons), *(_agent_row(fleet, agent) for agent in _best_agents(fleet, terms))]
    if terms:
        rows += [*_workspaces(fleet, terms), *_todos(fleet, terms)]
        rows.sort(key=lambda row: _distance(row.title, terms))
    # Controls come last, so that Enter on a name never changes anything.
    return rows + list(islice(_controls(fleet, terms, can_act), MAX_PER_KIND))


def with_past_work(named: list[Row], fleet: Fleet, journal: Journal, text: str, zone: tzinfo) -> list[Row]:
    """Adds the turns and todos that have the text, newest first. They come last, so Enter still opens a name."""
    listed = {row.id for row in named}
    todos = todo_hits((todo for todo in fleet.todos.values() if todo.id not in listed), text, MAX_PER_KIND)
    hits = sorted([*turn_hits(journal, text, MAX_TURNS), *todos], key=lambda hit: hit.at, reverse=True)
    return named + [_hit_row(fleet, hit, zone) for hit in hits]


def _hit_row(fleet: Fleet, hit: Hit, zone: tzinfo) -> Row:
    if isinstance(found := hit.found, Turn):
        key, select = f"turn:{found.id}", on_page.OPEN_TURN.button(fleet, (found.agent_id, str(found.id)))
    else:
        key, select = found.id, on_page.SHOW_TODO.button(fleet, found.id)
    facts = tuple(filter(None, (f"{hit.at.astimezone(zone):%Y-%m-%d %H:%M}", folder_name(found.project))))
    return Row(
        key, shortened(hit.title), PARTS[hit.part], facts, notes=(Note(escape_controls(hit.passage)),), select=select
    )


def _distance(name: str, terms: list[str]) -> tuple[bool, ...]:
    name, typed = name.casefold(), " ".join(terms)
    begin_words = all(f" {term}" in f" {name}" for term in terms)
    return (name != typed, not name.startswith(typed), not begin_words, not has_terms(terms, name))


def _best(named: Iterable[tuple[str, T]], terms: list[str]) -> list[T]:
    return [each for _, each in sorted(named, key=lambda pair: _distance(pair[0], terms))[:MAX_PER_KIND]]


def _pages(fleet: Fleet, terms: list[str], icons: Mapping[str, str]) -> Iterator[Row]:
    for title, icon in icons.items():
        if has_terms(terms, title):
            yield Row(title, title, Badge("Page", "gray", icon), select=on_page.OPEN_PAGE.button(fleet, title))


def _best_agents(fleet: Fleet, terms: list[str]) -> list[Agent]:
    matching = [agent for agent in fleet.tree.agents.values() if agent_rows.matches(fleet, agent, terms)]
    matching.sort(key=lambda agent: (RANK[fleet.states[agent.id]], -agent.updated_at.timestamp()))
    return _best(((agent.name, agent) for agent in matching), terms)


def _agent_row(fleet: Fleet, agent: Agent) -> Row:
    facts, select = (fleet.workspace_label(agent.workspace_id),), on_page.OPEN_AGENT.button(fleet, agent)
    return Row(agent.id, shortened(agent.name), agent_rows.badge(fleet, agent), facts, select=select)


def _workspaces(fleet: Fleet, terms: list[str]) -> Iterator[Row]:
    labels, workspaces = fleet.workspace_labels, fleet.daemon.workspaces.values()
    matching = (
        each for each in workspaces if has_terms(terms, labels[each.id], each.title or "", each.project_display_name)
    )
    for each in _best(((labels[each.id], each) for each in matching), terms):
        select = on_page.SHOW_WORKSPACE.button(fleet, each.id)
        yield Row(each.id, shortened(labels[each.id]), WORKSPACE, (each.directory or "",), select=select)


def _todos(fleet: Fleet, terms: list[str]) -> Iterator[Row]:
    matching = [todo for todo in fleet.todos.values() if not todo.deleted_at and has_terms(terms, todo.title)]
    for todo in _best(((todo.title, todo) for todo in sorted(matching, key=lambda todo: todo.done)), terms):
        badge, select = DONE if todo.done else TODO, on_page.SHOW_TODO.button(fleet, todo.id)
        yield Row(todo.id, shortened(todo.title), badge, (folder_name(todo.project),), select=select)


def _controls(fleet: Fleet, terms: list[str], can_act: bool) -> Iterator[Row]:
    """Results for a command such as "stop checkout": the start of a control's label, and then an agent's name."""
    if len(terms) < 2 or not can_act:
        return
    for agent in _best_agents(fleet, terms[1:]):
        for button in agent_rows.buttons(fleet, agent):
            if button.command and button.label.casefold().startswith(terms[0]):
                title = f"{button.label}: {shortened(agent.name)}"
                yield replace(
                    _agent_row(fleet, agent), id=" ".join((button.command, *button.ids)), title=title, select=button
                )


@live()
def palette_results(context: Context, text: str) -> Board:
    fleet, text = context.fleet, text[:MAX_QUERY]
    named = palette.found(fleet, text, sidebar.PAGES, context.can_act)
    return Board(palette.with_past_work(named, fleet, context.services.stored.journal, text, context.zone))
