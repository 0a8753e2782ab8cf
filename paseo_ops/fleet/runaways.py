"""Agents that hold too much memory, or grow so fast that the host will soon be short of it."""

import math
from dataclasses import dataclass
from datetime import timedelta

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.memory_use import agent_instances
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.memory.alarms import Alarm
from paseo_ops.memory.model import Instance
from paseo_ops.words import size

SLOWEST_GROWTH = (50 << 20) / 60
"""The least growth that counts, in bytes a second. Without it, any growth at the floor would raise an alarm."""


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
        too_fast = rate >= SLOWEST_GROWTH and room < rate * 60 * settings.growth_minutes
        if too_large or too_fast:
            floor_in = timedelta(seconds=room / rate) if too_fast else None
            found[agent_id] = Runaway(fleet.agents[agent_id], instance, too_large, floor_in)
    return found


def sounding(fleet: Fleet) -> list[tuple[Runaway, Alarm]]:
    """The runaways whose alarm nobody has marked as seen, largest first."""
    by_size = sorted(runaways(fleet).values(), key=lambda runaway: -runaway.instance.figures.size)
    alarms = ((runaway, fleet.alarms.get(runaway.agent.id)) for runaway in by_size)
    return [(runaway, alarm) for runaway, alarm in alarms if alarm and not alarm.acknowledged]


def explanation(fleet: Fleet, runaway: Runaway) -> str:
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
