"""The Inbox page, with other hosts' items among this one's."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from heapq import merge
from itertools import islice
from typing import NamedTuple

from paseo_ops.clock import EPOCH
from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.cost import todo_spend
from paseo_ops.fleet.deliveries import Verdict, to_review
from paseo_ops.fleet.hosts import PeerItem, other_hosts, peer_inbox
from paseo_ops.fleet.inbox import Inbox, InboxItem, inbox
from paseo_ops.fleet.memory import runaways
from paseo_ops.fleet.progress import todo_counts
from paseo_ops.fleet.projects import agents_projects, project_at, project_of
from paseo_ops.fleet.queue import stuck
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.peers.model import Peer
from paseo_ops.todos.model import RunStatus, Todo, TodoRun
from paseo_ops.views import agent_rows, delivery_rows, run_rows
from paseo_ops.views.agent_rows import cost_text
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import todos as on_todo
from paseo_ops.views.controls.control import Control, TargetType, present
from paseo_ops.views.controls.navigation import filter_tile, unless_all_zero
from paseo_ops.views.controls.targets import AgentRequest
from paseo_ops.views.hosts import host_name, unknown_hosts
from paseo_ops.views.live import Context, live
from paseo_ops.views.memory import LOW_MEMORY, runaway_row, shortage_row
from paseo_ops.views.reuse import reused
from paseo_ops.views.rows import Badge, Board, Button, Note, Notice, Row, Tile, link
from paseo_ops.views.run_rows import agent_badge, stuck_row
from paseo_ops.views.settings import first_run
from paseo_ops.words import counted, folder_name, has_terms, shortened

DROPPED_TEXT = "It was waiting for an answer when the daemon restarted or closed it."
OTHER_KIND = Badge("Needs you", "orange", "priority_high")
"""The badge for any other kind of item, including one that only a newer peer knows."""


class InboxFilter(NamedTuple):
    label: str
    badge: Badge
    kinds: tuple[str, ...]


GROUPS = {
    "requests": InboxFilter("Requests", agent_rows.BADGES[State.NEEDS_INPUT], ("request", "dropped")),
    "failed": InboxFilter("Failed or dead", agent_rows.BADGES[State.FAILED], ("failure", "dead", "cut_off")),
    "stalled": InboxFilter("Silent or looping", agent_rows.STALL_BADGES["silent"], ("silent", "looping")),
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
def inbox_tiles(fleet: Fleet, query: InboxQuery = EVERYTHING) -> list[Tile]:
    """The count of each group on all hosts, among the items that match the project and the search."""
    every_group, there = replace(query, groups=frozenset()), peer_inbox(fleet)
    box = filtered_inbox(fleet, every_group)
    kinds_elsewhere = [item.entry.kind for item in _wanted_elsewhere([*there.needs, *there.results], every_group)]
    counts, tiles = Counter[str](item.kind for item in (*box.needs, *box.results)), []
    counts.update([*kinds_elsewhere, *["to_review"] * len(filtered_deliveries(fleet, every_group))])
    for name, group in GROUPS.items():
        count = sum(counts[kind] for kind in group.kinds)
        known = count if fleet.daemon.server or set(group.kinds) & set(kinds_elsewhere) else None
        tiles.append(filter_tile(fleet, name, group.label, known, group.badge, query.groups))
    return tiles


@derived
def needs_list(fleet: Fleet, limit: int, query: InboxQuery = EVERYTHING) -> Board:
    there = peer_inbox(fleet)
    board = _joined(fleet, filtered_inbox(fleet, query).needs, _wanted_elsewhere(there.needs, query), limit)
    unlisted = (
        Row(f"{peer.url} more", f"{count:,} more on {host_name(peer)}", buttons=_open_on(peer, f"{peer.url}/"))
        for peer, count in there.unlisted
    )
    return replace(board, rows=[*board.rows, *unlisted]) if query == EVERYTHING and not board.more else board


@derived
def results_list(fleet: Fleet, limit: int, query: InboxQuery = EVERYTHING) -> Board:
    theirs = _wanted_elsewhere(peer_inbox(fleet).results, query)
    return _joined(fleet, filtered_inbox(fleet, query).results, theirs, limit, newest_first=True)


def _joined(
    fleet: Fleet, own: list[InboxItem], theirs: list[PeerItem], limit: int, newest_first: bool = False
) -> Board:
    """This host's items and the other hosts' as one list by age."""
    lists = (_row(fleet, item) for item in own), map(_peer_row, theirs)
    rows = list(islice(merge(*lists, key=lambda row: row.at or EPOCH, reverse=newest_first), limit))
    return Board(rows, more=len(own) + len(theirs) - len(rows))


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
    agent = fleet.agent_of(run)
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
    return agent_rows.matches(fleet, item.agent, terms, title) if item.agent else has_terms(terms, title)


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
    badge, notes = agent_badge(fleet, agent), agent_rows.notes(fleet, agent)
    of_the_item = (on_agent.ANSWER.name, on_agent.MARK_AS_SEEN.name)
    buttons: list[Button | None] = [
        each for each in agent_rows.buttons(fleet, agent) if each.command not in of_the_item
    ]
    if item.request:
        badge, notes = agent_rows.BADGES[State.NEEDS_INPUT], [agent_rows.request_note(item.request)]
        buttons.insert(0, on_agent.ANSWER.button(fleet, AgentRequest(agent, item.request), True))
    elif item.kind == "result":
        notes += agent_rows.result_notes(fleet, agent)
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


KIND_BADGES = {kind: group.badge for group in GROUPS.values() for kind in group.kinds}
KIND_BADGES |= {"memory": LOW_MEMORY, **agent_rows.STALL_BADGES}


def reviews_elsewhere(fleet: Fleet, query: InboxQuery) -> list[Row]:
    """One row for each peer with deliveries to review, since only that host can read their branches."""
    peers = other_hosts(fleet) if query.admits("to_review") and not (query.project or query.search) else ()
    return [
        Row(
            f"{peer.url} review",
            f"{counted(peer.to_review, 'delivery', 'deliveries')} on {host_name(peer)}",
            buttons=_open_on(peer, f"{peer.url}/"),
        )
        for peer in peers
        if peer.to_review
    ]


def _wanted_elsewhere(items: Iterable[PeerItem], query: InboxQuery) -> list[PeerItem]:
    """The peers' items that match the query. A project is a local directory, so choosing one excludes them all."""
    terms = query.search.casefold().split()
    return [
        item
        for item in (() if query.project else items)
        if query.admits(item.entry.kind)
        and has_terms(terms, f"{item.entry.title} {item.entry.workspace or ''} {item.peer.name}")
    ]


def _peer_row(item: PeerItem) -> Row:
    peer, entry = item
    return Row(
        f"{peer.url} {entry.id}",
        entry.title,
        KIND_BADGES.get(entry.kind, OTHER_KIND),
        (f"on {host_name(peer)}", *filter(None, [entry.workspace])),
        at=entry.since,
        buttons=_open_on(peer, entry.link),
    )


def _open_on(peer: Peer, href: str) -> tuple[Button, ...]:
    return link(f"Open on {shortened(host_name(peer), 24)}", href, True)


INBOX = TargetType[InboxQuery](
    lambda query: (query.project or "", query.search, *sorted(query.groups)),
    lambda fleet, project, search, *groups: InboxQuery(frozenset(groups).intersection(GROUPS), project or None, search),
)

MARK_ALL_AS_SEEN = Control("all-seen", "Mark all as seen", INBOX)


@live()
def inbox_preface(context: Context) -> Board:
    fleet = context.fleet
    board = Board() if fleet.states or fleet.todos or fleet.peers else first_run.build(context, True)
    unknown = unknown_hosts(fleet)
    return replace(board, notices=[*board.notices, Notice(unknown, "orange")]) if unknown else board


@live()
def inbox_counts(context: Context, query: InboxQuery) -> Board:
    return Board(tiles=unless_all_zero(inbox_tiles(context.fleet, query)))


@live()
def inbox_needs(context: Context, query: InboxQuery, limit: int) -> Board:
    board = needs_list(context.fleet, limit, query)
    return board if board.rows else Board(empty=_nothing_needed(context.fleet, query))


@live()
def inbox_to_review(context: Context, query: InboxQuery, limit: int) -> Board:
    fleet = context.fleet
    found = filtered_deliveries(fleet, query)
    context.services.archive_fetcher.want(run.agent_id for _, run in found[:limit])
    rows = [*(delivery_row(fleet, each) for each in found[:limit]), *reviews_elsewhere(fleet, query)]
    return Board(rows, heading="To review", count=len(found), more=len(found[limit:])) if rows else Board()


@live()
def inbox_results(context: Context, query: InboxQuery, limit: int) -> Board:
    fleet = context.fleet
    if not (board := results_list(fleet, limit, query)).rows:
        return board
    buttons = present(MARK_ALL_AS_SEEN.button(fleet, query)) if any(unseen(fleet, query)) else ()
    return replace(board, heading="Unread results", count=len(board.rows) + board.more, buttons=buttons)


def unseen(fleet: Fleet, query: InboxQuery) -> tuple[list[Agent], list[Agent]]:
    """The agents with unread results, and those with failures, that the filters leave."""
    box = filtered_inbox(fleet, query)
    failures = [item.agent for item in box.needs if item.agent and item.kind in ("failure", "dropped", "cut_off")]
    return [item.agent for item in box.results if item.agent], failures


def _nothing_needed(fleet: Fleet, query: InboxQuery) -> str:
    """The one line in place of the first list: why it is empty, and what is going on."""
    if not fleet.daemon.connected:
        return "Unknown while the daemon is away."
    if query != EVERYTHING:
        reviews = filtered_deliveries(fleet, query) or reviews_elsewhere(fleet, query)
        return "" if reviews or results_list(fleet, 1, query).rows else "Nothing here matches the filters."
    if peer_inbox(fleet).unknown:
        calm = "Nothing on the hosts that answer."
    elif waiting := len(to_review(fleet)) + sum(peer.to_review for peer in other_hosts(fleet)):
        calm = f"{counted(waiting, 'delivery waits', 'deliveries wait')} for your review."
    else:
        calm = "Nobody needs you right now."
    counts = {"working": len(fleet.in_state.get(State.WORKING, ())), "queued": todo_counts(fleet)["queued"]}
    going_on = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    return f"{calm} {going_on}." if going_on else calm
