"""Whether an agent that says it is running really is."""

from datetime import timedelta
from typing import TYPE_CHECKING

from paseo_ops.daemon.agent import Agent
from paseo_ops.memory.model import DAEMON
from paseo_ops.turns.model import Outcome

if TYPE_CHECKING:  # An agent's state depends on this, so the snapshot imports it.
    from paseo_ops.fleet.snapshot import Fleet

START_GRACE = timedelta(seconds=15)  # Claude starts its process only when a turn needs it.
QUIET_AFTER = timedelta(minutes=10)
QUIET_PERCENT = 2.0


def is_dead(fleet: "Fleet", agent: Agent) -> bool:
    if agent.status != "running" or not fleet.daemon.connected:
        return False
    if not agent.loaded:
        # A status left over from before a daemon crash, until the journal has that turn.
        return fleet.outcome_of(agent) != Outcome.CUT_OFF
    sample = fleet.recent_sample
    # OpenCode's agents share one unmarked server, so having no process is normal for them.
    if sample is None or DAEMON not in sample.instances or agent.is_opencode:
        return False
    if sample.instances[DAEMON].unreadable:
        return False  # Any of the daemon's children whose marker cannot be read may be this agent.
    instance = sample.of_agent(agent.id)
    return sample.at - agent.updated_at > START_GRACE and not (instance and instance.attached)


def quiet_minutes(fleet: "Fleet", agent: Agent) -> int | None:
    """For how long a running agent has been silent, if that is long and it is known to use no CPU."""
    if agent.status != "running" or agent.blocking_requests or not fleet.daemon.connected:
        return None
    silence, cpu = fleet.now - agent.updated_at, fleet.cpu(agent.id)
    quiet = silence >= QUIET_AFTER and cpu is not None and cpu < QUIET_PERCENT
    return silence // timedelta(minutes=1) if quiet else None
