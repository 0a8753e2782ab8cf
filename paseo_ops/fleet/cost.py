"""The cost and memory of a set of agents. Archived agents count through the cost ledger."""

from collections.abc import Set

from paseo_ops.crew.ledger import Spend, summed
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.memory import agent_instances
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.todos.model import Todo
from paseo_ops.turns.bookmark import Bookmark
from paseo_ops.turns.model import DayCost

_NO_BOOKMARK = Bookmark()


def cost_of(fleet: Fleet, agent: Agent) -> float | None:
    """An agent's total cost: its recorded turns, what it cost before the journal saw it, and its open turn.

    The total never falls, so take the highest of the journal, Paseo's record and any earlier reading.
    """
    bookmark = fleet.bookmarks.get(agent.id, _NO_BOOKMARK)
    # A reading no newer than the bookmark may be from before the provider reset its count.
    is_stale = bool(bookmark.earlier_cost) and agent.updated_at <= bookmark.until
    reading = agent.last_usage.total_cost_usd if agent.last_usage and not is_stale else None
    kept = (each.cost for each in (fleet.remembered.get(agent.id), fleet.ledger.entries.get(agent.id)) if each)
    totals = [cost for cost in kept if cost is not None]
    # A new bookmark has a cost of 0 even if the provider reports none.
    if reading is not None or bookmark.cost or bookmark.earlier_cost:
        totals.append(bookmark.earlier_cost + max(reading or 0, bookmark.cost or 0))
    return max(totals, default=None)


def cost_today(fleet: Fleet) -> DayCost:
    """Today's cost, counted as in the report: a turn's cost belongs to the day on which the turn ends."""
    today = fleet.now.astimezone().date()
    return fleet.day_cost if fleet.day_cost and fleet.day_cost.day == today else DayCost(today)


@derived
def crew_spend(fleet: Fleet, agent_id: str) -> Spend:
    return spend_with_descendants(fleet, {agent_id})


@derived
def workspace_spend(fleet: Fleet, workspace_id: str | None) -> Spend:
    members = fleet.lineage.crew(workspace_id)
    current = _not_in_ledger(fleet, members)
    return summed([_direct_spend(fleet, current, members), fleet.ledger.of_crew(workspace_id, current)])


def todo_spend(fleet: Fleet, todo: Todo) -> Spend:
    agents = {run.agent_id for run in todo.runs if run.agent_id}
    return spend_with_descendants(fleet, agents) if agents else Spend()


def todo_crew(fleet: Fleet, todo: Todo) -> list[Agent]:
    """The agents of all the todo's runs, with their descendants."""
    ids = [run.agent_id for run in todo.runs if run.agent_id and run.agent_id in fleet.agents]
    return [fleet.agents[agent_id] for agent_id in sorted(fleet.lineage.with_descendants(ids))] if ids else []


def spend_with_descendants(fleet: Fleet, roots: set[str]) -> Spend:
    members = fleet.lineage.with_descendants(fleet.agents.keys() & roots)
    current = _not_in_ledger(fleet, members)
    return summed([_direct_spend(fleet, current, members), fleet.ledger.under(current | roots)])


def _not_in_ledger(fleet: Fleet, members: set[str]) -> set[str]:
    return members - (fleet.ledger.entries.keys() & members)


def _direct_spend(fleet: Fleet, current: Set[str], holders: Set[str]) -> Spend:
    costs, held = _costs(fleet), agent_instances(fleet)
    reported = [costs[key] for key in costs.keys() & current]
    size = sum(held[key].figures.size for key in held.keys() & holders)
    return Spend(len(current), len(reported), sum(reported), size)


@derived
def _costs(fleet: Fleet) -> dict[str, float]:
    known = (agent for key, agent in fleet.agents.items() if agent.last_usage or key in fleet.remembered)
    return {agent.id: cost for agent in known if (cost := cost_of(fleet, agent)) is not None}
