"""What can be closed."""

from collections.abc import Iterable
from datetime import timedelta

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.snapshot import Fleet, derived

BUSY_PERCENT = 5.0


def is_stale(fleet: Fleet, agent: Agent) -> bool:
    """Long unused, or archived and still holding processes. It can close unless there is an `objection`."""
    if not fleet.daemon.connected or not fleet.instance(agent.id):
        return False
    unused = fleet.now - agent.last_used_at > timedelta(hours=fleet.settings.idle_hours)
    return bool(agent.archived_at) or (agent.loaded and not agent.running and unused)


def objection(fleet: Fleet, agent: Agent) -> str | None:
    """Why closing it now would cut something off."""
    if agent.pending_permissions:
        return "it has a pending request"
    if agent.running and agent.loaded:
        return "it is working"
    if agent.id in _above_working(fleet):
        return "a descendant is working"
    if (instance := fleet.instance(agent.id)) and any(member.protected for member in instance.members):
        return "paseo-ops or the daemon was started from it"
    cpu = fleet.cpu(agent.id)
    return f"it used {cpu:.0f}% CPU in the last minute" if cpu is not None and cpu > BUSY_PERCENT else None


def has_leftovers(fleet: Fleet, agent: Agent) -> bool:
    instance = fleet.instance(agent.id) if fleet.daemon.connected and not agent.loaded else None
    return instance is not None and not all(member.protected for member in instance.members)


def reclaimable(fleet: Fleet, agents: Iterable[Agent]) -> list[Agent]:
    """Those that "Reclaim all" closes. It never signals, so what the daemon has not loaded is not among them."""
    return [agent for agent in agents if agent.loaded and is_stale(fleet, agent) and not objection(fleet, agent)]


def held_by(fleet: Fleet, agents: Iterable[Agent]) -> int:
    return sum(instance.figures.size for agent in agents if (instance := fleet.instance(agent.id)))


@derived
def _above_working(fleet: Fleet) -> set[str]:
    parents = fleet.lineage.parent
    working = (agent.id for agent in fleet.agents.values() if agent.running and agent.loaded)
    return fleet.lineage.with_ancestors(parents[agent_id] for agent_id in working if agent_id in parents)
