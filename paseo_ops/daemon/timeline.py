"""An agent's history and its live stream, and the turns in both."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from paseo_ops.clock import Moment
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.wire import Json, Wire

USER = "user_message"
ASSISTANT = "assistant_message"
FAILURE_PREFIX = "[System Error]"


class Item(Wire):
    type: str
    text: str = ""
    message_id: str | None = None


class Entry(Wire):
    item: Item
    turn_id: str | None = None  # Gone after a daemon restart.


class TimelinePage(Wire):
    agent: Agent
    entries: tuple[Entry, ...] = ()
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
