"""Which of the journal's turns and a todo's cards belong to which part of a conversation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from paseo_ops.daemon.timeline import ASSISTANT, FAILURE_PREFIX
from paseo_ops.todos.cards import Card
from paseo_ops.turns.conversation import ConversationStep
from paseo_ops.turns.model import Turn, TurnOutcome

SAME_MOMENT = timedelta(milliseconds=500)
TAIL_LENGTH = 200
"""Characters at the end of a reply by which it is recognised."""


@dataclass(frozen=True)
class TurnEnding:
    """The journal row and todo card stored when a turn ended. A card older than the journal has no turn."""

    at: datetime
    turn: Turn | None = None
    card: Card | None = None

    @property
    def last_message(self) -> str:
        return self.turn.last_message if self.turn else self.card.reply if self.card else ""


def endings(turns: Sequence[Turn], cards: Sequence[Card]) -> list[TurnEnding]:
    """Pairs each turn with its card. Both arguments and the result are newest first."""
    found, left = [], list(reversed(cards))
    for turn in turns:
        while left and left[-1].at > turn.ended_at + SAME_MOMENT:
            found.append(TurnEnding(left[-1].at, card=left.pop()))
        card = left.pop() if left and left[-1].at >= turn.started_at else None
        found.append(TurnEnding(turn.ended_at, turn, card))
    return found + [TurnEnding(card.at, card=card) for card in reversed(left)]


def by_turn(steps: Sequence[ConversationStep], written: Sequence[TurnEnding]) -> list[list[ConversationStep]]:
    turns: list[list[ConversationStep]] = []
    for step in steps:
        if not turns or _starts_a_turn(step, turns[-1][0], written):
            turns.append([])
        turns[-1].append(step)
    return turns


def _starts_a_turn(step: ConversationStep, first_of_the_last: ConversationStep, written: Sequence[TurnEnding]) -> bool:
    if not step.turn_id:
        return step.item.is_prompt
    if step.turn_id != first_of_the_last.turn_id:
        return True
    # A prompt with the same turn id steered that turn, unless it had ended: providers reuse ids after a reload.
    began, now = first_of_the_last.at, step.at
    return bool(step.item.is_prompt and began and now and any(began < each.at <= now for each in written))


def matched(turns: Sequence[Sequence[ConversationStep]], written: Sequence[TurnEnding]) -> list[TurnEnding | None]:
    """The stored ending of each finished turn. `turns` is oldest first, and `written` newest first."""
    return list(_matched(turns[::-1], written))[::-1]


def _matched(turns: Sequence[Sequence[ConversationStep]], written: Sequence[TurnEnding]) -> Iterator[TurnEnding | None]:
    unused = 0
    for steps in turns:
        # History that a provider replayed has no turn ids, and new times.
        began = steps[0].at if steps[0].turn_id else None
        said = "".join(_tail(step.text) for step in steps if step.item.type == ASSISTANT)
        fitting = (place for place in range(unused, len(written)) if _fits(written[place], began, said))
        # A provider can keep writing after the daemon exits, so its replay can end in text never streamed.
        cut_off = not began and unused < len(written) and _was_cut_off(written[unused])
        if (place := next(fitting, unused if cut_off else None)) is not None:
            unused = place + 1
        yield None if place is None else written[place]


def _was_cut_off(ending: TurnEnding) -> bool:
    return ending.turn is not None and ending.turn.outcome == TurnOutcome.CUT_OFF


def _fits(ending: TurnEnding, began: datetime | None, said: str) -> bool:
    if began and ending.turn and ending.turn.started_at <= began <= ending.turn.ended_at:
        return True
    if began and ending.at < began:
        return False
    recorded = _tail(ending.last_message)
    return said.endswith(recorded) if recorded else not said


def _tail(text: str) -> str:
    """The end of a text as it is compared: without white space or errors, which differ in a replay."""
    return "" if text.startswith(FAILURE_PREFIX) else "".join(text[-TAIL_LENGTH:].split())
