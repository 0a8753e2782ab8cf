"""The one state that an agent is shown in."""

from datetime import datetime
from enum import StrEnum

from paseo_ops.daemon.agent import Agent


class State(StrEnum):
    """In the order that siblings sort."""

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


def is_acknowledged(agent: Agent, acknowledged_until: datetime | None) -> bool:
    return acknowledged_until is not None and acknowledged_until >= agent.news_at


def state_of(agent: Agent, acknowledged_until: datetime | None = None, failed_before_close: bool = False) -> State:
    """Status and pending requests come first, because the attention reason goes stale."""
    unread = agent.requires_attention and not is_acknowledged(agent, acknowledged_until)
    closed = agent.status == "closed"
    if agent.status == "error" or (closed and unread and (failed_before_close or agent.attention_reason == "error")):
        return State.FAILED
    if agent.pending_permissions:
        return State.NEEDS_INPUT
    if agent.running:
        return State.WORKING
    if unread and agent.attention_reason != "permission":
        return State.READY
    return State.CLOSED if closed else State.IDLE
