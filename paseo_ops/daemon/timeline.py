"""An agent's history and its live stream."""

from typing import Any

from paseo_ops.clock import Moment
from paseo_ops.daemon.agent import Agent, Usage
from paseo_ops.daemon.wire import Json, Lenient, Wire

USER = "user_message"
ASSISTANT = "assistant_message"
TOOL = "tool_call"
FAILURE_PREFIX = "[System Error]"
BOUNDARY = "\n\n---\n\n"
"""Paseo begins Codex's later messages in a turn with this rule, but not when it replays them."""
NOTIFICATION = "notification"
ASIDES = (NOTIFICATION, "plugin")
"""Rows that are no part of what the agent says or does. They can come inside a message, or outside any turn."""
REPLACED = "agent.timeline.replacement"
"""The push that follows a rewind. Listeners get it as an event of the agent's stream, with the new epoch."""
JOB_ENDED = "task_notification"
PROMPTING_TOOLS = (JOB_ENDED, "agent_message", "heartbeat")
"""Rows that prompt an agent as a message does: its background job's end, and from 0.12 another agent or a schedule."""


class TimelineItem(Wire):
    type: str
    text: str = ""
    message_id: str | None = None
    # Fields of a tool call.
    call_id: Lenient[str] = ""
    name: Lenient[str] = ""
    status: Lenient[str] = ""
    detail: Lenient[Json | None] = None
    error: Any = None
    # Fields of an error or a notification, and of the agent's own checklist.
    level: Lenient[str] = ""
    message: Lenient[str] = ""
    items: Lenient[tuple[Json, ...]] = ()

    @property
    def is_prompt(self) -> bool:
        return self.type == USER or (self.type == TOOL and self.name in PROMPTING_TOOLS)


class TimelineEntry(Wire):
    item: TimelineItem
    turn_id: str | None = None  # Gone after a daemon restart.
    timestamp: Lenient[Moment | None] = None
    seq_start: int = 0
    seq_end: int = 0
    """The entry merges the stream events whose sequence numbers are in this range."""


class TimelinePage(Wire):
    agent: Agent
    entries: tuple[TimelineEntry, ...] = ()
    epoch: str = ""
    """Names one numbering of the timeline. Sequence numbers restart in each epoch."""
    reset: bool = False
    """The cursor was of an earlier epoch, so this is the latest page and not the one that was asked for."""
    has_older: bool = False
    start_cursor: Json | None = None


class StreamEvent(Wire):
    type: str
    turn_id: str | None = None
    item: TimelineItem | None = None
    error: str | None = None
    usage: Lenient[Usage | None] = None


class Streamed(Wire):
    agent_id: str
    event: StreamEvent
    timestamp: Moment
    seq: int | None = None
    epoch: str | None = None
