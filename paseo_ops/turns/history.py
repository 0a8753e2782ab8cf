"""Which turns of an agent's history the journal does not have yet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher
from functools import cached_property

from paseo_ops.clock import EPOCH
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.timeline import ASIDES, USER, TimelineEntry, TimelineItem
from paseo_ops.turns.bookmark import SLACK, Bookmark
from paseo_ops.turns.builder import TurnBuilder
from paseo_ops.turns.transcript import Transcript


@dataclass(eq=False)
class HistoryTurn:
    """The entries of one turn. A steer begins another, since it looks the same as a new turn with a repeated id."""

    id: str | None
    """None once the provider has replayed the turn, as after a restart. Its times are then those of the replay."""
    entries: list[TimelineEntry]

    @property
    def items(self) -> list[TimelineItem]:
        return [entry.item for entry in self.entries]

    @property
    def started_at(self) -> datetime:
        return self.entries[0].timestamp or EPOCH

    @property
    def ended_at(self) -> datetime:
        return self.entries[-1].timestamp or EPOCH

    @cached_property
    def transcript(self) -> Transcript:
        transcript = Transcript()
        for item in self.items:
            transcript.add(item)
        return transcript

    @cached_property
    def fingerprints(self) -> tuple[str, ...]:
        return self.transcript.fingerprints()


def split_into_turns(entries: Iterable[TimelineEntry]) -> list[HistoryTurn]:
    found: list[HistoryTurn] = []
    for entry in entries:
        if entry.item.type in ASIDES:
            continue
        if not found or entry.item.type == USER:
            starts = True
        else:
            starts = entry.turn_id != found[-1].id if entry.turn_id else entry.item.is_prompt
        if starts:
            found.append(HistoryTurn(entry.turn_id, []))
        found[-1].entries.append(entry)
    return found


class TurnHistory:
    """The end of an agent's history, without any turn that is still under way."""

    def __init__(
        self, entries: Iterable[TimelineEntry], agent: Agent, bookmark: Bookmark, heard: Sequence[TurnBuilder]
    ) -> None:
        """`heard` are the turns whose ends came on the stream since the bookmark."""
        self._agent = agent
        self._bookmark = bookmark
        self._heard = heard
        # Times are exact where there are turn ids, unless the daemon's clock has been set back.
        self._timed = not bookmark.inherited and agent.updated_at + SLACK >= bookmark.until
        self._turns = found = split_into_turns(entries)
        self.under_way: list[TimelineEntry] = []
        """The entries of the turn that is still under way."""
        active = agent.active_turn
        while active and found and found[-1].id == active.turn_id and found[-1].ended_at >= active.started_at:
            self.under_way[:0] = found.pop().entries

    @property
    def fingerprints(self) -> tuple[str, ...]:
        return tuple(each for turn in self._turns for each in turn.fingerprints)

    @property
    def ended_at(self) -> datetime:
        """When the last turn ended that was not replayed."""
        return max((turn.ended_at for turn in self._turns if turn.id), default=EPOCH)

    def reaches_back(self) -> bool:
        """Whether the entries reach back to the bookmark, so that no older page is needed."""
        known = self._bookmark.fingerprints
        earlier = self._turns[: -max(1, len(self._heard))]
        if known is None:
            return bool(earlier) or bool(self._agent.active_turn and not self._heard)
        if self._timed and any(map(self._is_old, self._turns)):
            return True
        return any(known[-1:] == turn.fingerprints[-1:] for turn in earlier)

    def unread(self, expected: bool) -> list[TurnBuilder]:
        """The turns to write, oldest first, with those from the stream. `expected` says that one is missing."""
        new = self._new(expected)
        left, builders = list(self._turns), list[TurnBuilder]()

        def unheard(passed: Iterable[HistoryTurn]) -> list[TurnBuilder]:
            return [self._builder_of(turn) for turn in passed if turn in new]

        for builder in reversed(self._heard):
            if own := _slice_of(builder, left):
                builders[:0] = unheard(left[own.stop :])
                if not builder.whole:
                    builder.fill(item for turn in left[own] for item in turn.items)
                    builder.started_at = min(builder.started_at, left[own.start].started_at)
                del left[own.start :]
            builders.insert(0, builder)
        return unheard(left) + builders

    def _is_old(self, turn: HistoryTurn) -> bool:
        return turn.id is not None and turn.started_at < self._bookmark.until

    def _new(self, expected: bool) -> set[HistoryTurn]:
        found, known = self._turns, self._bookmark.fingerprints
        last_is_new = expected and not self._heard and not self._agent.active_turn
        if known is None:
            return set(found[-1:] if last_is_new else ())
        new = found[self._aligned(known, last_is_new) :]
        # A replay can differ from what was heard. A person's prompt would have shown in the record, though.
        new = [each for each in new if expected or (each.id and self._timed) or each.items[0].type != USER]
        if not self._timed:
            return set(new)
        # A turn can start in the very millisecond in which the last one ended.
        tied = {each for each in new if each.id and each.started_at == self._bookmark.until}
        later = {each for each in found if each.id and each.started_at > self._bookmark.until}
        return tied | later | ({each for each in new if not each.id} if not any(map(self._is_old, found)) else set())

    def _aligned(self, known: Sequence[str], last_is_new: bool) -> int:
        """The index of the first turn after the known ones. Replies can repeat, so the whole sequence is aligned."""
        owners = [index for index, turn in enumerate(self._turns) for _ in turn.fingerprints]
        matcher = SequenceMatcher(None, known, self.fingerprints, autojunk=False)
        ours, theirs, size = ((0, 0, 0), *matcher.get_matching_blocks())[-2]
        start = theirs + len(known) - ours
        if last_is_new:
            start = max(theirs + size, min(start, len(owners) - 1))
        return owners[start] if start < len(owners) else len(self._turns)

    def _builder_of(self, turn: HistoryTurn) -> TurnBuilder:
        builder = TurnBuilder(turn.id, turn.started_at, turn.ended_at)
        builder.fill(turn.items)
        if builder.prompted and (prompted_at := self._agent.last_user_message_at):
            builder.started_at = min(builder.started_at, prompted_at)
            if not turn.id:
                builder.heard_at = min(builder.heard_at, prompted_at)
        return builder


def _slice_of(builder: TurnBuilder, found: Sequence[HistoryTurn]) -> slice | None:
    """Where a heard turn is in history. Ids repeat, since most providers count anew each time an agent is loaded."""
    fingerprint = builder.transcript.fingerprints()[-1]
    for last in reversed(range(len(found))):
        if found[last].id == builder.id if found[last].id else found[last].fingerprints[-1] == fingerprint:
            first = last
            while first and found[first - 1].id == builder.id and found[first - 1].ended_at >= builder.started_at:
                first -= 1
            return slice(first, last + 1)
    return None
