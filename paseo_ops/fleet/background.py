"""Work that an agent has under way between turns. A close ends it, and its end starts another turn."""

from datetime import timedelta
from typing import TYPE_CHECKING

from paseo_ops.daemon.agent import Agent

if TYPE_CHECKING:  # An agent's state depends on this, so the snapshot imports it.
    from paseo_ops.fleet.snapshot import Fleet

AWAITED = timedelta(hours=1)
"""A job that outlasts this is more likely a server, and must not keep the agent's result from a person for ever."""


def has_background_work(fleet: "Fleet", agent: Agent) -> bool:
    """By the daemon's count, which 0.16 gives, or by the shells among its processes."""
    if agent.running or not (agent.loaded and fleet.daemon.connected):
        return False
    instance = fleet.recent_sample.of_agent(agent.id) if fleet.recent_sample else None
    return agent.background_tasks > 0 or (instance is not None and instance.runs_a_command)


def works_in_background(fleet: "Fleet", agent: Agent) -> bool:
    """Whether it counts as working, and not as waiting for a person."""
    return has_background_work(fleet, agent) and fleet.now - fleet.news_at(agent) < AWAITED
