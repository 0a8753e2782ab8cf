"""Turns put together from the live stream, which alone tells how a turn ended."""

from dataclasses import dataclass, field
from datetime import datetime

from paseo_ops.daemon.timeline import ASSISTANT, USER, Item, Streamed, Turn
from paseo_ops.todos.turns import Ended, Ending

ENDINGS: dict[str, Ending] = {"turn_completed": "completed", "turn_canceled": "canceled", "turn_failed": "failed"}
_BREAK = Item(type="other")
_MARKS = {USER: Item(type=USER)}


@dataclass
class OpenTurn:
    id: str | None
    heard_at: datetime
    items: list[Item] = field(default_factory=list)


class TurnStream:
    """Everything is kept by agent: most providers number turns, so ids repeat between agents."""

    def __init__(self) -> None:
        self.open: dict[str, OpenTurn] = {}
        self.endings: dict[str, dict[str | None, tuple[Ending, str | None]]] = {}
        """How turns ended and with what error, by turn id, for when their text has to come from history."""

    def take(self, streamed: Streamed) -> Ended | None:
        """Returns a turn that has ended and was seen whole."""
        agent_id, event = streamed.agent_id, streamed.event
        turn = self.open.get(agent_id)
        if event.type == "turn_started":
            cut_off = self.cut_off(agent_id) if turn and turn.id != event.turn_id else None
            self.open.setdefault(agent_id, OpenTurn(event.turn_id, streamed.timestamp))
            return cut_off
        ending = ENDINGS.get(event.type)
        if turn and event.turn_id in (None, turn.id):
            turn.heard_at = streamed.timestamp
            if event.item:
                turn.items.append(event.item if event.item.type == ASSISTANT else _MARKS.get(event.item.type, _BREAK))
            return self._end(agent_id, ending, event.error) if ending else None
        if ending:
            self.endings.setdefault(agent_id, {})[event.turn_id] = ending, event.error
        return None

    def cut_off(self, agent_id: str) -> Ended:
        """A close ends a turn without a word on the stream."""
        return self._end(agent_id, "canceled", None)

    def _end(self, agent_id: str, ending: Ending, error: str | None) -> Ended:
        turn = self.open.pop(agent_id)
        self.endings.setdefault(agent_id, {})[turn.id] = ending, error
        return Ended(Turn(turn.id, tuple(turn.items)), ending, turn.heard_at, error)
