"""Turns put together from the live stream, which alone tells how a turn ended."""

from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime

from paseo_ops.daemon.timeline import ASSISTANT, Item, Streamed, Turn
from paseo_ops.todos.turns import Ended, Ending

ENDINGS: dict[str, Ending] = {"turn_completed": "completed", "turn_canceled": "canceled", "turn_failed": "failed"}
TURNS_KEPT = 5_000
_BREAK = Item(type="other")


@dataclass
class OpenTurn:
    id: str | None
    started_at: datetime
    items: list[Item] = field(default_factory=list)

    def end(self, ending: Ending, at: datetime, error: str | None = None) -> Ended:
        return Ended(Turn(self.id, tuple(self.items)), ending, at, error)


@dataclass
class Witnessed:
    start: bool = False
    ending: Ending = "unseen"
    error: str | None = None


class TurnStream:
    def __init__(self) -> None:
        self.open: dict[str, OpenTurn] = {}
        """By agent."""
        self._witnessed: OrderedDict[str | None, Witnessed] = OrderedDict()

    def witnessed(self, turn_id: str | None) -> Witnessed:
        """What was seen of a turn, for when its text has to come from history."""
        return self._witnessed.get(turn_id, Witnessed()) if turn_id else Witnessed()

    def take(self, streamed: Streamed) -> Ended | None:
        """Returns a turn that has ended and was seen whole."""
        event, turn = streamed.event, self.open.get(streamed.agent_id)
        if event.type == "turn_started":
            if not (turn and turn.id and turn.id == event.turn_id):
                self.open[streamed.agent_id] = OpenTurn(event.turn_id, streamed.timestamp)
            self._note(event.turn_id).start = True
            return None
        if turn and event.turn_id not in (None, turn.id):
            turn = None
        if event.item and turn:
            turn.items.append(event.item if event.item.type == ASSISTANT else _BREAK)
        elif ending := ENDINGS.get(event.type):
            seen = self._note(event.turn_id)
            seen.ending, seen.error = ending, event.error
            if turn:
                return self.open.pop(streamed.agent_id).end(ending, streamed.timestamp, event.error)
        return None

    def _note(self, turn_id: str | None) -> Witnessed:
        if len(self._witnessed) > TURNS_KEPT:
            self._witnessed.popitem(last=False)
        return self._witnessed.setdefault(turn_id, Witnessed())
