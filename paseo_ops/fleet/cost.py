"""What a set of agents has cost, and what it holds."""

from collections.abc import Iterable
from typing import NamedTuple

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.todos.model import Todo


class Spend(NamedTuple):
    agents: int = 0
    reporting: int = 0
    dollars: float = 0.0
    memory: int = 0

    def plus(self, other: "Spend") -> "Spend":
        return Spend(self[0] + other[0], self[1] + other[1], self[2] + other[2], self[3] + other[3])


def cost_of(fleet: Fleet, agent: Agent) -> float | None:
    """As its provider last reported it."""
    reported = agent.last_usage.total_cost_usd if agent.last_usage else None
    return fleet.recall(agent).cost if reported is None else reported


def spend(fleet: Fleet, agent_ids: Iterable[str]) -> Spend:
    result = Spend()
    for agent_id in agent_ids:
        if agent := fleet.agents.get(agent_id):
            cost, instance = cost_of(fleet, agent), fleet.instance(agent_id)
            result = result.plus(Spend(1, cost is not None, cost or 0.0, instance.figures.size if instance else 0))
    return result


@derived
def crew_spend(fleet: Fleet, agent_id: str) -> Spend:
    return spend(fleet, fleet.lineage.with_descendants([agent_id]))


@derived
def workspace_spend(fleet: Fleet, workspace_id: str | None) -> Spend:
    return spend(fleet, fleet.lineage.crew(workspace_id))


def todo_crew(fleet: Fleet, todo: Todo) -> list[Agent]:
    """The agents of all its runs, with their descendants."""
    ids = [run.agent_id for run in todo.runs if run.agent_id and run.agent_id in fleet.agents]
    return [fleet.agents[agent_id] for agent_id in sorted(fleet.lineage.with_descendants(ids))] if ids else []
