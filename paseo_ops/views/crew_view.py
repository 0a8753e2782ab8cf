"""The Crew page as data."""

from collections import Counter
from dataclasses import dataclass

from paseo_ops import words
from paseo_ops.crew.forest import Place
from paseo_ops.crew.state import NEEDS_A_PERSON, State
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.cost import cost_of, crew_spend
from paseo_ops.fleet.projects import project_of
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.views import agent_rows
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.rows import PAGE, Block, Note, Row, Tile
from paseo_ops.views.spend import spend_text
from paseo_ops.views.tiles import filter_tile

MAX_RAILS = 8


@dataclass(frozen=True)
class CrewQuery:
    workspace_id: str | None = None
    states: frozenset[State] = frozenset()
    search: str = ""
    folded: frozenset[str] = frozenset()
    selected: str | None = None
    limit: int = PAGE
    project: str | None = None


@dataclass(frozen=True)
class CrewView:
    tiles: list[Tile]
    rows: list[Row]
    more: int


@derived
def crew_view(fleet: Fleet, query: CrewQuery) -> CrewView:
    forest, states = fleet.forest, fleet.states
    members = forest.crew(query.workspace_id)
    if query.project:
        members &= forest.with_descendants(
            agent.id for agent in forest.agents.values() if project_of(fleet, agent) == query.project
        )
    terms = query.search.casefold().split()
    found = {each for each in members if _matches(fleet, forest.agents[each], terms)} if terms else members
    counts = Counter(states[each] for each in found)
    if query.states:
        found = {each for each in found if states[each] in query.states}
    places = list(forest.walk(forest.with_ancestors(found)))

    below, needy = Counter[str](), Counter[str]()
    for place in reversed(places):
        if parent := forest.parent.get(place.id):
            below[parent] += below[place.id] + 1
            needy[parent] += needy[place.id] + (place.id in members and states[place.id] in NEEDS_A_PERSON)
    # A filter shows all that it finds, also inside a folded branch.
    folded = frozenset() if terms or query.states else query.folded
    visible = _unfolded(places, folded)

    def row(agent_id: str, rails: str) -> Row:
        fold = _Fold(below[agent_id], needy[agent_id], agent_id in folded)
        return _row(fleet, fleet.agents[agent_id], rails, fold, agent_id in members, agent_id == query.selected)

    rows = [row(place.id, rails) for place, rails in _with_rails(visible[: query.limit])]
    if query.selected and query.selected in fleet.agents and all(each.id != query.selected for each in rows):
        member = query.workspace_id is None or query.selected in members  # A link can name an archived agent.
        rows.insert(0, _row(fleet, fleet.agents[query.selected], "", _Fold(0, 0, False), member, True))
    tiles = [
        filter_tile(fleet, state, state.label, counts[state] if fleet.daemon.server else None, badge, query.states)
        for state, badge in agent_rows.BADGES.items()
    ]
    return CrewView(tiles, rows, max(0, len(visible) - query.limit))


@dataclass(frozen=True)
class _Fold:
    below: int
    needy: int
    folded: bool


def _matches(fleet: Fleet, agent: Agent, terms: list[str]) -> bool:
    labels = (f"{key}={value}" for key, value in agent.labels.items())
    fields = (agent.name, agent.id, agent.runtime, agent.cwd, fleet.workspace_label(agent.workspace_id), *labels)
    text = "\n".join(fields).casefold()
    return all(term in text for term in terms)


def _unfolded(places: list[Place], folded: frozenset[str]) -> list[Place]:
    visible, hidden_below = [], None
    for place in places:
        if hidden_below is None or place.depth <= hidden_below:
            visible.append(place)
            hidden_below = place.depth if place.id in folded else None
    return visible


def _with_rails(places: list[Place]) -> list[tuple[Place, str]]:
    passing = ""  # For each level above, whether more siblings follow there.
    drawn = []
    for place in places:
        above = passing[1 : place.depth][: MAX_RAILS - 1]
        drawn.append((place, above + ("L" if place.last else "+") if place.depth else ""))
        passing = passing[: place.depth] + (" " if place.last else "|")
    return drawn


def _row(fleet: Fleet, agent: Agent, rails: str, fold: _Fold, member: bool, opened: bool) -> Row:
    facts = [agent.runtime, fleet.workspace_label(agent.workspace_id)]
    notes = agent_rows.notes(fleet, agent) if member else []
    if fold.below:
        facts.append(words.counted(fold.below, "descendant"))
    # Summing at every level of a long chain would be quadratic.
    if fold.below and (not rails or opened) and (spend := spend_text(crew_spend(fleet, agent.id))):
        facts.append(f"crew: {spend}")
    if fold.folded and fold.needy:
        notes.append(Note(f"{words.counted(fold.needy, 'hidden member needs', 'hidden members need')} you", "orange"))
    instance = fleet.instance(agent.id)
    return Row(
        agent.id,
        words.shortened(agent.name),
        agent_rows.badge(fleet, agent),
        tuple(facts),
        at=agent.updated_at,
        figure=words.size(instance.figures.size) if instance else "",
        notes=tuple(notes),
        buttons=agent_rows.buttons(fleet, agent) if member else agent_rows.open_in_paseo(fleet, agent.id, True),
        blocks=_details(fleet, agent) if opened and member else (),
        select=on_page.SELECT_AGENT.button(fleet, agent.id) if member else None,
        opened=opened and member,
        fold=on_page.FOLD.button(fleet, agent.id, label="Unfold" if fold.folded else "") if fold.below else None,
        folded=fold.folded,
        rails=rails,
        style="" if member else "dim",
    )


def _details(fleet: Fleet, agent: Agent) -> tuple[Block, ...]:
    lines = [f"Directory: {agent.cwd}", f"Id: {agent.id}"]
    if (cost := cost_of(fleet, agent)) is not None:
        lines.append(f"Cost: ${cost:,.2f}")
    usage = agent.last_usage
    if usage and usage.context_window_used_tokens is not None and usage.context_window_max_tokens:
        used, limit = usage.context_window_used_tokens, usage.context_window_max_tokens
        lines.append(f"Context: {used:,.0f} of {limit:,.0f} tokens ({used / limit:.0%})")
    blocks = [Block("Agent", "\n".join(lines))]
    if error := fleet.error_of(agent):
        blocks.append(Block("Last error", error))
    if served := fleet.runs.get(agent.id):
        blocks.append(Block("Todo", served[0].title))
    return tuple(blocks)
