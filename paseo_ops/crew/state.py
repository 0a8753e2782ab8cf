"""The one state that an agent is shown in."""

from datetime import datetime
from enum import StrEnum

from paseo_ops.daemon.agent import Agent
from paseo_ops.turns.model import Turn, TurnOutcome


class State(StrEnum):
    """An agent's state. Siblings sort in this order."""

    NEEDS_INPUT = "needs_input"
    FAILED = "failed"
    READY = "ready"
    WORKING = "working"
    IDLE = "idle"
    CLOSED = "closed"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


RANK = {state: rank for rank, state in enumerate(State)}
NEEDS_A_PERSON = (State.NEEDS_INPUT, State.FAILED)


def begun_at(agent: Agent, turn: Turn | None) -> datetime:
    """When the agent's latest turn began, which identifies that turn whether or not the journal has it yet."""
    return turn.started_at if turn and not turn.prompted else agent.prompted_at


def is_acknowledged(agent: Agent, turn: Turn | None, acknowledged_until: datetime | None) -> bool:
    """Whether the latest turn was marked as seen. Its start is compared, since only a finished turn can be marked."""
    news_at = begun_at(agent, turn) if turn else agent.recorded_news_at
    return acknowledged_until is not None and acknowledged_until >= news_at


def outcome_of(agent: Agent, turn: Turn | None, failed_before_close: bool = False) -> TurnOutcome:
    """The latest turn's outcome. If the journal lacks the turn, it comes from Paseo's record and attention flag."""
    if turn:
        # A provider can also fail between turns, as when its process dies.
        return TurnOutcome.FAILED if agent.status == "error" and agent.loaded else turn.outcome
    failed = agent.status == "error" or failed_before_close or agent.flagged_as_failed
    return TurnOutcome.FAILED if failed else TurnOutcome.UNKNOWN


def state_of(agent: Agent, outcome: TurnOutcome, unread_in_paseo: bool, acknowledged: bool, closed: bool) -> State:
    if agent.status == "error" and not closed:
        return State.FAILED
    if agent.blocking_requests or (agent.pending_permissions and not agent.running):
        return State.NEEDS_INPUT
    if agent.running and not closed:
        return State.WORKING
    unread = unread_in_paseo and not acknowledged
    if (outcome == TurnOutcome.FAILED and (unread or not closed)) or (
        outcome == TurnOutcome.CUT_OFF and not acknowledged
    ):
        return State.FAILED
    if unread and outcome in (TurnOutcome.COMPLETED, TurnOutcome.UNKNOWN):
        return State.READY
    return State.CLOSED if closed else State.IDLE
