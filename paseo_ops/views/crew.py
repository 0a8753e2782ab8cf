"""The Crew page."""

import math
from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import chain, islice

from paseo_ops import words
from paseo_ops.crew.state import NEEDS_A_PERSON, RANK, State
from paseo_ops.crew.tree import AgentTree, TreePosition
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.cost import cost_of, crew_spend, workspace_spend
from paseo_ops.fleet.projects import project_of
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.views import agent_rows
from paseo_ops.views.agent_rows import spend_text
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.navigation import filter_tile, unless_all_zero
from paseo_ops.views.live import Context, live
from paseo_ops.views.reuse import reused
from paseo_ops.views.rows import PAGE, Block, Board, Note, Row
from paseo_ops.views.run_rows import agent_badge

MAX_RAILS = 8
COLUMNS = ("Agent", "Current step", "Time", "Cost")


@dataclass(frozen=True)
class CrewQuery:
    workspace_id: str | None = None
    states: frozenset[State] = frozenset()
    search: str = ""
    folded: frozenset[str] = frozenset()
    selected: str | None = None
    limit: int = PAGE
    project: str | None = None


@derived
def crew_view(fleet: Fleet, query: CrewQuery) -> Board:
    tree, states = fleet.tree, fleet.states
    members = tree.crew(query.workspace_id)
    if query.project:
        members &= tree.with_descendants(
            agent.id for agent in tree.agents.values() if project_of(fleet, agent) == query.project
        )
    terms = query.search.casefold().split()
    found = {each for each in members if agent_rows.matches(fleet, tree.agents[each], terms)} if terms else members
    counts = Counter(states.values() if len(found) == len(states) else (states[each] for each in found))
    if query.states:
        found = {each for each in found if states[each] in query.states}
    filtered = bool(terms or query.states)
    folded = frozenset() if filtered else query.folded  # A filter shows all that it finds, also in a folded branch.
    urgency = tree.lowest_below({each: RANK[states[each]] for each in _not_closed(fleet) & found})
    hidden = tree.with_descendants(child for each in folded for child in tree.children(each))
    listed = found if len(found) == len(states) else tree.with_ancestors(found)
    visible = listed - hidden if hidden else listed
    page = _page(tree, visible, urgency, query)

    below, needy = Counter[str](), Counter[str]()
    for place in reversed(list(tree.walk(listed, roots=(place.id for place in page if not place.depth)))):
        if parent := tree.parent.get(place.id):
            below[parent] += below[place.id] + 1
            needy[parent] += needy[place.id] + (place.id in members and states[place.id] in NEEDS_A_PERSON)

    def row(agent_id: str, rails: str) -> Row:
        fold = _Fold(below[agent_id], needy[agent_id], agent_id in folded, not filtered and agent_id in members)
        look = (rails, fold, agent_id in members, agent_id == query.selected)
        return reused(fleet, (_row, agent_id, look), [agent_id], lambda: _row(fleet, fleet.agents[agent_id], *look))

    rows = [row(place.id, rails) for place, rails in _with_rails(page)]
    folded_away = query.selected in found and query.selected in hidden
    is_listed = folded_away or any(each.id == query.selected for each in rows)
    if query.selected and query.selected in fleet.agents and not is_listed:
        member = query.workspace_id is None or query.selected in members  # A link can name an archived agent.
        rows.insert(0, _row(fleet, fleet.agents[query.selected], "", _Fold(), member, True))
    tiles = [
        filter_tile(fleet, state, state.label, counts[state] if fleet.daemon.server else None, badge, query.states)
        for state, badge in agent_rows.BADGES.items()
    ]
    return Board(rows, tiles=tiles, more=max(0, len(visible) - query.limit))


@dataclass(frozen=True)
class _Fold:
    below: int = 0
    """The number of rows under the agent, folded or not."""
    needy: int = 0
    folded: bool = False
    whole: bool = True
    """False where a filter or a workspace may leave descendants out."""


def _not_closed(fleet: Fleet) -> set[str]:
    return {agent_id for state, ids in fleet.in_state.items() if state != State.CLOSED for agent_id in ids}


def _page(tree: AgentTree, visible: Set[str], urgency: Mapping[str, int], query: CrewQuery) -> list[TreePosition]:
    """The first `query.limit` places in the tree. Roots sort by their most urgent member, and all-closed trees last."""

    def arranged(first: Set[str]) -> list[TreePosition]:
        def before(agent_id: str) -> tuple[bool, int]:
            return agent_id not in first, 0 if agent_id in tree.parent else urgency.get(agent_id, RANK[State.CLOSED])

        # A walk sorts its roots when it starts, so the many closed trees are sorted only if the page reaches them.
        leading = {each for each in (*first, *urgency) if each not in tree.parent}
        others = (each for each in visible if each not in tree.parent and each not in leading)
        places = chain(tree.walk(visible, before, leading), tree.walk(visible, before, others))
        return list(islice(places, query.limit))

    page = arranged(set())
    # The selected agent's subtree must not fall off the page, so its tree goes first.
    if query.selected and (tree.with_descendants([query.selected]) & visible) - {each.id for each in page}:
        return arranged(tree.with_ancestors([query.selected]))
    return page


def _with_rails(places: list[TreePosition]) -> list[tuple[TreePosition, str]]:
    passing = ""  # For each level above, whether more siblings follow there.
    drawn = []
    for place in places:
        above = passing[1 : place.depth][: MAX_RAILS - 1]
        drawn.append((place, above + ("L" if place.last else "+") if place.depth else ""))
        passing = passing[: place.depth] + (" " if place.last else "|")
    return drawn


def _row(fleet: Fleet, agent: Agent, rails: str, fold: _Fold, member: bool, opened: bool) -> Row:
    facts = [agent.runtime, fleet.workspace_label(agent.workspace_id)]
    sources = (agent_rows.notes, agent_rows.current_step, agent_rows.result_notes) if member else ()
    notes = [note for source in sources for note in source(fleet, agent)]
    if fold.below:
        facts.append(words.counted(fold.below, "descendant") + ("" if fold.whole else " shown"))
    # Summing at every level of a long chain would be quadratic.
    if fold.below and fold.whole and (not rails or opened) and (spend := spend_text(crew_spend(fleet, agent.id))):
        facts.append(f"crew: {spend}")
    if fold.folded and fold.needy:
        notes.append(Note(f"{words.counted(fold.needy, 'hidden member needs', 'hidden members need')} you", "orange"))
    if instance := fleet.instance(agent.id):
        facts.insert(2, words.size(instance.figures.size))
    since, cost = agent_rows.working_since(fleet, agent), cost_of(fleet, agent)
    buttons = present(*agent_rows.buttons(fleet, agent), on_page.SELECT_AGENT.button(fleet, agent.id))
    return Row(
        agent.id,
        words.shortened(agent.name),
        agent_badge(fleet, agent),
        tuple(facts),
        at=since or agent.updated_at,
        running=since is not None,
        figure="" if cost is None else f"${cost:,.2f}",
        notes=tuple(notes),
        buttons=buttons if member else agent_rows.open_in_paseo(fleet, agent.id, True),
        blocks=_details(fleet, agent) if opened and member else (),
        select=on_page.OPEN_AGENT.button(fleet, agent),
        opened=opened and member,
        fold=on_page.FOLD.button(fleet, agent.id, label="Unfold" if fold.folded else "") if fold.below else None,
        folded=fold.folded,
        rails=rails,
        style="" if member else "dim",
    )


def _details(fleet: Fleet, agent: Agent) -> tuple[Block, ...]:
    lines = [f"Directory: {agent.cwd}", f"Id: {agent.id}"]
    usage = agent.last_usage
    if usage and usage.context_window_used_tokens is not None and usage.context_window_max_tokens:
        used, limit = usage.context_window_used_tokens, usage.context_window_max_tokens
        lines.append(f"Context: {used:,.0f} of {limit:,.0f} tokens ({used / limit:.0%})")
    blocks = [Block("Agent", "\n".join(lines))]
    if error := fleet.error_of(agent):
        blocks.append(Block("Last error", error))
    if todo_run := fleet.runs.get(agent.id):
        blocks.append(Block("Todo", todo_run.todo.title, button=on_page.SHOW_TODO.button(fleet, todo_run.todo.id)))
    return *blocks, Block("", button=on_page.OPEN_AGENT.button(fleet, agent, label="Read the conversation"))


@live()
def crew_counts(context: Context, query: CrewQuery) -> Board:
    return Board(tiles=unless_all_zero(crew_view(context.fleet, query).tiles))


@live()
def crew(context: Context, query: CrewQuery) -> Board:
    fleet = context.fleet
    context.services.archive_fetcher.want([query.selected])
    view, footnote = crew_view(fleet, query), ""
    if not fleet.daemon.connected:
        empty = "Unknown while the daemon is away."
    elif query.search or query.states or query.project:
        empty = "No agent matches. Clear the search or the project, or press a chosen state again."
    else:
        empty = "No agents here yet. Start one in Paseo, or launch a todo."
    if not query.project and (spend := spend_text(workspace_spend(fleet, query.workspace_id))):
        footnote = f"{'This workspace, with its descendants' if query.workspace_id else 'All workspaces'}: {spend}"
    return Board(view.rows, columns=COLUMNS, more=view.more, empty=empty, footnote=footnote)


def _due(context: Context, chosen_at: float | None) -> str | None:
    return context.services.auto_open.due(chosen_at or -math.inf) if context.can_act else None


@live(stamp=_due)
def new_workspace(context: Context, chosen_at: float | None) -> Board:
    """Opens a workspace that has appeared since the person last chose what the Crew page shows."""
    workspace_id = _due(context, chosen_at)
    return Board(auto_press=on_page.AUTO_OPEN.button(context.fleet, workspace_id) if workspace_id else None)
