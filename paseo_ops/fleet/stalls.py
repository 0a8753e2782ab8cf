"""The watchdog's verdict: whether an agent's open turn is silent or looping."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.turns.activity import Activity


class Stall(NamedTuple):
    """An open turn that makes no progress."""

    kind: Literal["silent", "looping"]
    since: datetime
    activity: Activity


def stall(fleet: Fleet, agent: Agent) -> Stall | None:
    """The watchdog's verdict on a live agent's open turn. One that has stopped in the middle of a loop is silent."""
    if not (activity := fleet.activity_of(agent)) or agent.blocking_requests or fleet.is_dead(agent):
        return None
    if (minutes := fleet.settings.silent_minutes) and activity.silence >= timedelta(minutes=minutes):
        return Stall("silent", activity.heard_at, activity)
    return Stall("looping", activity.loop[0].since, activity) if activity.loop else None
