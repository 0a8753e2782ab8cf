"""How far the journal has got with one agent. It is written together with the turns that move it."""

from datetime import datetime, timedelta
from typing import Self

from paseo_ops.clock import EPOCH, Moment
from paseo_ops.daemon.agent import Agent
from paseo_ops.turns.model import TurnOutcome
from paseo_ops.validation import Record

SLACK = timedelta(seconds=5)
"""The daemon stamps a turn's end, its record and its attention flag one after another, in no fixed order."""
CLAUDE_KILLED = "Claude stopped unexpectedly (signal SIGKILL)"
RECORD_LAG = timedelta(milliseconds=100)
"""How long after a turn's last event the daemon may still update the agent's record for that event."""


class OpenTurn(Record):
    """What is kept of a turn under way, for when the server or the daemon stops before it ends."""

    id: str | None
    started_at: Moment
    heard_at: Moment
    watched: bool
    prompted: bool = False
    requests: int = 0
    waited: float = 0.0
    waiting_since: Moment | None = None
    worked: float = 0.0
    silence: float = 0.0
    silent_since: Moment | None = None
    tool_calls: int = 0

    @property
    def milestones(self) -> tuple[object, ...]:
        """The fields whose change is worth a write. The figures that change all the time are saved once a minute."""
        start = self.id, self.started_at, self.watched, self.prompted
        return *start, self.requests, self.waiting_since, self.worked // 60


class Bookmark(Record):
    server_id: str = ""
    until: Moment = EPOCH
    """On the daemon's clock: the end of the last turn that is accounted for."""
    fingerprints: tuple[str, ...] | None = None
    """The fingerprints of the latest turns accounted for. None if the agent has a past that left no trace here."""
    inherited: bool = False
    """Whether the bookmark came from a todo's run, whose times are too rough to tell turns apart by."""
    cost: float | None = None
    """The provider's running total, as last read."""
    earlier_cost: float = 0.0
    """The sum of what the running total lost each time that it restarted."""
    saved_cost: float | None = None
    """The total when the agent was last closed. Claude Code saves it only then, and goes back to it after a kill."""
    killed: bool = False
    """Claude Code has been killed since the total was read."""
    open: OpenTurn | None = None
    behind: bool = False
    """A turn has ended that is not in the journal yet."""
    ending: tuple[TurnOutcome, Moment] | None = None
    """How and when the latest such turn ended, if the stream or the attention flag told. Its history may not."""

    def after_exit(self, agent: Agent) -> Self:
        """Notes whether the agent's process was killed or closed, which decides where its running total resumes."""
        if (agent.last_error or "").startswith(CLAUDE_KILLED) and agent.updated_at >= self.until:
            return self.replace(killed=True)
        is_saved = self.cost and not (agent.loaded or self.killed)
        return self.replace(saved_cost=self.cost) if is_saved else self

    def after_reading(self, total: float) -> tuple[Self, float | None]:
        """Takes a turn's running total, and also returns the total from which that turn counted."""
        before = self.saved_cost if self.killed and self.saved_cost is not None else self.cost
        if before and total < before:  # The total has restarted from zero, as after `/clear`.
            before = 0.0
        earlier, saved = self.earlier_cost + (self.cost or 0) - (before or 0), 0.0 if before == 0 else self.saved_cost
        return self.replace(cost=total, earlier_cost=earlier, saved_cost=saved, killed=False), before

    def unwritten_outcome(self, agent: Agent) -> TurnOutcome | None:
        """The outcome in `ending`, unless the agent or the journal has moved past that turn."""
        outcome, at = self.ending or (None, EPOCH)
        return outcome if at > self.until and not has_moved_on(agent, at) else None


def has_moved_on(agent: Agent, since: datetime) -> bool:
    """Whether the agent's record shows a turn after `since`. One that no person prompted may leave no sign there."""
    prompted_at, flagged_at = agent.last_user_message_at or EPOCH, agent.attention_timestamp or EPOCH
    return prompted_at > since or flagged_at > since + SLACK
