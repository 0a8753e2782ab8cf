"""An agent's history and its live stream, and the turns in both."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from paseo_ops.clock import Moment
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.wire import Json, Lenient, Wire

USER = "user_message"
ASSISTANT = "assistant_message"
TOOL = "tool_call"
FAILURE_PREFIX = "[System Error]"


class Item(Wire):
    type: str
    text: str = ""
    message_id: str | None = None
    # Of a tool call.
    call_id: Lenient[str] = ""
    name: Lenient[str] = ""
    status: Lenient[str] = ""
    detail: Lenient[Json | None] = None
    error: Any = None
    # Of an error, and of the agent's own checklist.
    message: Lenient[str] = ""
    items: Lenient[tuple[Json, ...]] = ()


class Entry(Wire):
    item: Item
    turn_id: str | None = None  # Gone after a daemon restart.
    timestamp: Lenient[Moment | None] = None
    seq_start: int = 0
    seq_end: int = 0
    """An entry joins the stream's events from one number to the other."""


class TimelinePage(Wire):
    agent: Agent
    entries: tuple[Entry, ...] = ()
    epoch: str = ""
    """Sequence numbers start again in each."""
    has_older: bool = False
    start_cursor: Json | None = None


class StreamEvent(Wire):
    type: str
    turn_id: str | None = None
    item: Item | None = None
    error: str | None = None


class Streamed(Wire):
    agent_id: str
    event: StreamEvent
    timestamp: Moment
    seq: int | None = None
    epoch: str | None = None


@dataclass(frozen=True)
class Turn:
    id: str | None
    items: tuple[Item, ...]

    @property
    def messages(self) -> list[str]:
        """The assistant's messages. Adjacent chunks with one message id are one message."""
        chunks = groupby(self.items, key=lambda item: (item.type, item.message_id))
        texts = ("".join(item.text for item in items) for (kind, _), items in chunks if kind == ASSISTANT)
        return [text for text in texts if text.strip()]


def turns(entries: Iterable[Entry]) -> list[Turn]:
    """A user message starts a turn, unless its turn id says that it steered the one under way."""
    found: list[tuple[str | None, list[Item]]] = []
    for entry in entries:
        turn_id = found[-1][0] if found else None
        starts = entry.turn_id != turn_id if entry.turn_id else entry.item.type == USER
        if starts or not found:
            found.append((entry.turn_id, []))
        found[-1][1].append(entry.item)
    return [Turn(turn_id, tuple(items)) for turn_id, items in found]
