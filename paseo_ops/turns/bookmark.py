"""How far the journal has got with one agent. It is written together with the turns that move it."""

from datetime import datetime, timedelta

from pydantic import BaseModel, ConfigDict

from paseo_ops.clock import EPOCH, Moment
from paseo_ops.daemon.agent import Agent

SLACK = timedelta(seconds=5)
"""The daemon stamps a turn's end, its record and its attention flag one after another, in no fixed order."""


class OpenTurn(BaseModel):
    """What is kept of a turn under way, for when the server or the daemon stops before it ends."""

    model_config = ConfigDict(frozen=True)

    id: str | None
    started_at: Moment
    heard_at: Moment
    watched: bool
    prompted: bool = False
    requests: int = 0
    waited: float = 0.0
    waiting_since: Moment | None = None


class Bookmark(BaseModel):
    model_config = ConfigDict(frozen=True)

    server_id: str = ""
    until: Moment = EPOCH
    """On the daemon's clock: the end of the last turn that is accounted for."""
    fingerprints: tuple[str, ...] | None = None
    """Of the latest turns accounted for. None if the agent has a past that left no trace here."""
    inherited: bool = False
    """It came from a todo's run, whose times are too rough to tell turns apart by."""
    cost: float | None = None
    open: OpenTurn | None = None
    behind: bool = False
    """A turn has ended that is not in the journal yet."""
    failed_at: Moment | None = None
    """When that turn failed, by the attention flag. Loading the agent lowers the flag, and a replay has no errors."""


def has_moved_on(agent: Agent, since: datetime) -> bool:
    """Whether its record shows a later turn. One that no person prompted may leave no sign there."""
    prompted_at, flagged_at = agent.last_user_message_at or EPOCH, agent.attention_timestamp or EPOCH
    return prompted_at > since or flagged_at > since + SLACK
