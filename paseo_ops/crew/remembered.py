"""What the daemon forgets about an agent on a close or a restart, and paseo-ops keeps."""

from datetime import datetime

from pydantic import Field

from paseo_ops.clock import Moment
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.permission import Permission
from paseo_ops.validation import Record

MAX_ABRIDGED = 2_000


class Remembered(Record):
    error: str | None = None
    """The error of a failure that the journal lacks, as when the agent closed before its turn could be read."""
    cost: float | None = None
    asked_at: dict[str, Moment] = Field(default_factory=dict)
    """When each pending request was first seen. The daemon gives a request no time."""
    asked: tuple[Permission, ...] = ()
    """Abridged copies of the requests that the agent waits on, or waited on when they were dropped."""
    saved: tuple[str, ...] = ()
    """The ids of the pending requests that survive a close."""
    dropped_at: Moment | None = None
    """When the agent made a request that was then dropped, so that nobody can answer it any more."""
    last_used_at: Moment | None = None
    closed_unread: bool = False
    """Whether the agent is closed with its attention flag set."""
    flag_lost: bool = False
    """Whether the attention flag was cleared unread, because its parent or `paseo logs` loaded the agent."""

    def asked_since(self, agent: Agent, request: Permission) -> datetime:
        """When a pending request was first seen. One with its id in an earlier turn was another request."""
        at = self.asked_at.get(request.id)
        return at if at and at >= agent.turn_start_of(request) else agent.updated_at

    def is_unread(self, agent: Agent) -> bool:
        """Whether nobody is known to have read its latest turn in Paseo's own app."""
        if agent.requires_attention or agent.archived_at or agent.prompted_at != self.last_used_at:
            return agent.flagged
        return self.flag_lost or (self.closed_unread and agent.loaded)


NOTHING = Remembered()


def remember(before: Remembered, agent: Agent, cost: float | None = None) -> Remembered:
    """Updates what is remembered from the agent's latest record. `cost` is the agent's total so far."""
    moved_on = before.last_used_at != agent.prompted_at or (agent.loaded and agent.status == "running")
    error = agent.last_error or (None if moved_on else before.error)
    asked_at = {each.id: before.asked_since(agent, each) for each in agent.pending_permissions}
    asked, dropped_at = tuple(map(_abridged, agent.blocking_requests)), None
    if before.dropped_at and not (moved_on or asked or agent.archived_at):
        asked, dropped_at = before.asked, before.dropped_at
    elif (first_asked_at := _waiting_since(before)) and not (moved_on or agent.loaded or agent.archived_at):
        # A turn that ended after the request shows that it was answered elsewhere, while paseo-ops was away.
        answered = agent.attention_reason == "finished" and agent.recorded_news_at > first_asked_at
        asked, dropped_at = ((), None) if answered else (before.asked, first_asked_at)
    closed_unread, flag_lost = agent.flagged and not agent.loaded, before.is_unread(agent) and not agent.flagged
    if not (error or asked_at or dropped_at or closed_unread or flag_lost) and cost is None:
        return NOTHING
    saved = tuple(each.id for each in agent.pending_permissions if not each.blocks)
    return Remembered(
        error=error,
        cost=cost,
        asked_at=asked_at,
        asked=asked,
        saved=saved,
        dropped_at=dropped_at,
        last_used_at=agent.prompted_at,
        closed_unread=closed_unread,
        flag_lost=flag_lost,
    )


def _waiting_since(before: Remembered) -> datetime | None:
    return min((at for key, at in before.asked_at.items() if key not in before.saved), default=None)


def _abridged(request: Permission) -> Permission:
    """A request cut down to what a row shows. A whole request can hold a file."""
    if request.questions:
        return Permission(id=request.id, kind=request.kind, input={"questions": (request.input or {})["questions"]})
    if request.command:
        return Permission(id=request.id, kind=request.kind, input={"command": request.command[:MAX_ABRIDGED]})
    return Permission(id=request.id, kind=request.kind, title=request.summary[:MAX_ABRIDGED])
