"""Which agents can be closed to free memory, and which processes are leftovers."""

from collections.abc import Iterable
from datetime import timedelta

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.memory.model import DAEMON, Member

BUSY_PERCENT = 5.0
IN_THE_BACKGROUND = "it is working in the background"


def is_stale(fleet: Fleet, agent: Agent) -> bool:
    """Whether a loaded agent with processes is long unused or archived. See also `objection`."""
    if not (fleet.daemon.connected and agent.loaded and fleet.instance(agent.id)):
        return False
    unused = fleet.now - fleet.last_used(agent) > timedelta(hours=fleet.settings.idle_hours)
    return bool(agent.archived_at) or (not agent.running and unused)


def objection(fleet: Fleet, agent: Agent) -> str | None:
    """Why closing the agent now would interrupt something, if it would."""
    if agent.pending_permissions:
        return "it has a pending request"
    if agent.at_work:
        return "it is working"
    if fleet.has_background_work(agent):
        return IN_THE_BACKGROUND
    if agent.id in _ancestors_of_working(fleet):
        return "a descendant is working"
    if (instance := fleet.instance(agent.id)) and any(member.protected for member in instance.members):
        return "paseo-ops or the daemon was started from it"
    cpu = fleet.cpu(agent.id)
    return f"it used {cpu:.0f}% CPU in the last minute" if cpu is not None and cpu > BUSY_PERCENT else None


def leftovers(fleet: Fleet, agent_id: str) -> list[Member]:
    """The agent's processes that outlived their runtime, including those from before it was resumed."""
    if not (instance := fleet.instance(agent_id)):
        return []
    members = [member for member in instance.members if not member.protected]
    if not ((agent := fleet.agents.get(agent_id)) and agent.loaded):
        return members
    # The runtime may be a shared server, or have an unreadable marker. Then there is no start time to compare with.
    daemon = fleet.sample.instances.get(DAEMON) if fleet.sample else None
    if not instance.attached and (agent.running or (daemon and daemon.unreadable)):
        return []
    return [member for member in members if member.outlived]


def has_leftovers(fleet: Fleet, agent: Agent) -> bool:
    return fleet.daemon.connected and bool(leftovers(fleet, agent.id))


def reclaimable(fleet: Fleet, agents: Iterable[Agent]) -> list[Agent]:
    """The agents that "Reclaim all" closes. It sends no signals, so it skips agents that are not loaded."""
    return [agent for agent in agents if is_stale(fleet, agent) and not objection(fleet, agent)]


def held_by(fleet: Fleet, agents: Iterable[Agent]) -> int:
    return sum(instance.figures.size for agent in agents if (instance := fleet.instance(agent.id)))


@derived
def _ancestors_of_working(fleet: Fleet) -> set[str]:
    parents = fleet.lineage.parent
    loaded = (agent for agent in fleet.agents.values() if agent.loaded)
    working = (agent.id for agent in loaded if agent.running or fleet.has_background_work(agent))
    return fleet.lineage.with_ancestors(parents[agent_id] for agent_id in working if agent_id in parents)
