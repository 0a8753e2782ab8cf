"""A memory sample joined with the daemon's agents: who holds what, and who holds too much or grows too fast."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.reclaim import has_leftovers, leftovers, reclaimable
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.memory.alarms import Alarm
from paseo_ops.memory.known import KnownAgent
from paseo_ops.memory.model import Figures, Instance, Owner, OwnerKind, total
from paseo_ops.words import shortened, size

MIN_GROWTH = (50 << 20) / 60
"""The least growth that counts, in bytes a second. Without it, any growth at the floor would raise an alarm."""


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
        if owner.kind == OwnerKind.AGENT and (agent := fleet.agents.get(owner.id)):
            by_workspace[agent.workspace_id or ""].append(AgentMemory(agent, instance, _last_used(fleet, agent)))
            if has_leftovers(fleet, agent):
                left_over += [member.figures for member in leftovers(fleet, agent.id)]
        elif owner.kind == OwnerKind.AGENT and (known := departed_agent(fleet, owner.id)):
            departed.append((known, instance))
            left_over += [member.figures for member in leftovers(fleet, known.id)]
        else:
            others.append((owner, instance))
    groups = [
        WorkspaceMemory(key, fleet.workspace_label(key), held, total([each.instance.figures for each in held]))
        for key, held in by_workspace.items()
    ]
    groups.sort(key=lambda group: -group.figures.size)
    return MemoryUsage(groups, departed, others, total([group.figures for group in groups]), total(left_over))


@derived
def agent_instances(fleet: Fleet) -> dict[str, Instance]:
    """The processes of this daemon's agents, by agent id. It is much cheaper than `memory_usage`."""
    instances = fleet.sample.instances.items() if fleet.sample else ()
    return {owner.id: each for owner, each in instances if owner.kind == OwnerKind.AGENT and owner.id in fleet.agents}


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
    names = {OwnerKind.DAEMON: "Paseo daemon", OwnerKind.TERMINAL: f"Terminals of {fleet.workspace_label(owner.id)}"}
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


@dataclass(frozen=True)
class Runaway:
    agent: Agent
    instance: Instance
    too_large: bool
    floor_in: timedelta | None
    """When the headroom reaches the floor at this agent's rate, if that is soon. Zero if it already has."""


@derived
def runaways(fleet: Fleet) -> dict[str, Runaway]:
    """The agents that are over the memory limit or grow too fast, by id."""
    if not (sample := fleet.recent_sample):
        return {}
    settings, found = fleet.settings, {}
    room = max(0, sample.host.headroom - settings.memory_floor)
    for agent_id, instance in agent_instances(fleet).items():
        rate = instance.growth or 0
        too_large = 0 < settings.agent_limit_mb << 20 < instance.figures.size
        too_fast = rate >= MIN_GROWTH and room < rate * 60 * settings.growth_minutes
        if too_large or too_fast:
            floor_in = timedelta(seconds=room / rate) if too_fast else None
            found[agent_id] = Runaway(fleet.agents[agent_id], instance, too_large, floor_in)
    return found


def unacknowledged_runaways(fleet: Fleet) -> list[tuple[Runaway, Alarm]]:
    """The runaways whose alarm nobody has marked as seen, largest first."""
    by_size = sorted(runaways(fleet).values(), key=lambda runaway: -runaway.instance.figures.size)
    alarms = ((runaway, fleet.alarms.get(runaway.agent.id)) for runaway in by_size)
    return [(runaway, alarm) for runaway, alarm in alarms if alarm and not alarm.acknowledged]


def runaway_reason(fleet: Fleet, runaway: Runaway) -> str:
    """Why the agent is a runaway, as the phrase after its name on a page or in a notification."""
    reasons = []
    if runaway.too_large:
        limit = size(fleet.settings.agent_limit_mb << 20)
        reasons.append(f"holds {size(runaway.instance.figures.size)}, over the limit of {limit}")
    if runaway.floor_in is not None:
        minutes = math.ceil(runaway.floor_in / timedelta(minutes=1))
        outlook = f"so memory will be low within {minutes} min" if minutes else "while memory is low"
        reasons.append(f"grows by {size(round(60 * (runaway.instance.growth or 0)))} a minute, {outlook}")
    return ", and ".join(reasons)
