"""A memory sample joined with the daemon's agents."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.reclaim import has_leftovers, leftovers, reclaimable
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.memory.known import KnownAgent
from paseo_ops.memory.model import Figures, Instance, Kind, Owner, total
from paseo_ops.words import shortened


@dataclass(frozen=True)
class AgentMemory:
    agent: Agent
    instance: Instance
    last_used: tuple[datetime, str]
    """The time and its label: "last used" or "recent activity"."""


@dataclass(frozen=True)
class WorkspaceMemory:
    workspace_id: str
    """Empty for agents that have no workspace."""
    label: str
    holders: list[AgentMemory]
    figures: Figures


@dataclass(frozen=True)
class MemoryUsage:
    """The host's processes grouped by owner. Every list is sorted largest first."""

    groups: list[WorkspaceMemory]
    departed: list[tuple[KnownAgent, Instance]]
    """Agents that this daemon once listed, and no longer does. They were archived or deleted."""
    others: list[tuple[Owner, Instance]]
    """The daemon, Paseo's terminals, and markers that this daemon does not know."""
    figures: Figures
    """The total of `groups`."""
    leftovers: Figures

    @property
    def holders(self) -> list[AgentMemory]:
        return [holder for group in self.groups for holder in group.holders]


@derived
def memory_usage(fleet: Fleet) -> MemoryUsage:
    instances = sorted(fleet.sample.instances.items() if fleet.sample else (), key=lambda pair: -pair[1].figures.size)
    by_workspace, departed, others, left_over = defaultdict(list), [], [], []
    for owner, instance in instances:
        if owner.kind == Kind.AGENT and (agent := fleet.agents.get(owner.id)):
            by_workspace[agent.workspace_id or ""].append(AgentMemory(agent, instance, _last_used(fleet, agent)))
            if has_leftovers(fleet, agent):
                left_over += [member.figures for member in leftovers(fleet, agent.id)]
        elif owner.kind == Kind.AGENT and (known := departed_agent(fleet, owner.id)):
            departed.append((known, instance))
            left_over += [member.figures for member in leftovers(fleet, known.id)]
        else:
            others.append((owner, instance))
    groups = [
        WorkspaceMemory(
            key, fleet.workspace_label(key), holders, total([holder.instance.figures for holder in holders])
        )
        for key, holders in by_workspace.items()
    ]
    groups.sort(key=lambda group: -group.figures.size)
    return MemoryUsage(groups, departed, others, total([group.figures for group in groups]), total(left_over))


@derived
def agent_instances(fleet: Fleet) -> dict[str, Instance]:
    """The processes of this daemon's agents, by agent id. It is much cheaper than `memory_usage`."""
    instances = fleet.sample.instances.items() if fleet.sample else ()
    return {owner.id: each for owner, each in instances if owner.kind == Kind.AGENT and owner.id in fleet.agents}


def _last_used(fleet: Fleet, agent: Agent) -> tuple[datetime, str]:
    if agent.last_user_message_at or fleet.turn_of(agent):
        return fleet.last_used(agent), "last used"
    return agent.updated_at, "recent activity"


def departed_agent(fleet: Fleet, agent_id: str) -> KnownAgent | None:
    """An agent that this daemon once listed and no longer does. Any other id may be live on another daemon."""
    known, server = fleet.known_agents.get(agent_id), fleet.daemon.server
    return known if known and server and known.server_id == server.server_id and agent_id not in fleet.agents else None


def owner_name(fleet: Fleet, owner: Owner) -> str:
    """The display name of an owner in `MemoryUsage.others`."""
    names = {Kind.DAEMON: "Paseo daemon", Kind.TERMINAL: f"Terminals of {fleet.workspace_label(owner.id)}"}
    return shortened(names.get(owner.kind, f"Agent {owner.id}"))


def closable(fleet: Fleet, workspace_id: str | None = None) -> list[Agent]:
    """What "Reclaim all" closes in one workspace, or on the host."""
    groups = (group for group in memory_usage(fleet).groups if workspace_id in (None, group.workspace_id))
    return reclaimable(fleet, (holder.agent for group in groups for holder in group.holders))


def memory_shortage(fleet: Fleet) -> int | None:
    """The headroom, if it is known to be under the floor."""
    sample = fleet.recent_sample
    short = sample is not None and sample.host.headroom < fleet.settings.memory_floor
    return sample.host.headroom if sample and short else None
