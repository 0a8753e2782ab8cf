"""Whether an agent that says it is running really is, and is getting anywhere."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal, NamedTuple

from paseo_ops.daemon.agent import Agent
from paseo_ops.memory.model import DAEMON
from paseo_ops.turns.activity import Activity
from paseo_ops.turns.model import Outcome

if TYPE_CHECKING:  # An agent's state depends on this, so the snapshot imports it.
    from paseo_ops.fleet.snapshot import Fleet

START_GRACE = timedelta(seconds=15)  # Claude starts its process only when a turn needs it.


class Stall(NamedTuple):
    """A turn that is getting nowhere."""

    kind: Literal["silent", "looping"]
    since: datetime
    activity: Activity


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


def stall(fleet: "Fleet", agent: Agent) -> Stall | None:
    """The watchdog's verdict on a live agent's open turn. One that has stopped in the middle of a loop is silent."""
    if not (activity := fleet.activity_of(agent)) or agent.blocking_requests or is_dead(fleet, agent):
        return None
    if (minutes := fleet.settings.silent_minutes) and activity.silence >= timedelta(minutes=minutes):
        return Stall("silent", activity.heard_at, activity)
    return Stall("looping", activity.loop[0].since, activity) if activity.loop else None
