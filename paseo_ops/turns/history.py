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
    """None once the provider has replayed it, as after a restart. Its times are then those of the replay."""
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


def stretches(entries: Iterable[TimelineEntry]) -> list[HistoryTurn]:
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
        self._stretches = found = stretches(entries)
        self.under_way: list[TimelineEntry] = []
        """The entries of the turn that is left out."""
        active = agent.active_turn
        while active and found and found[-1].id == active.turn_id and found[-1].ended_at >= active.started_at:
            self.under_way[:0] = found.pop().entries

    @property
    def fingerprints(self) -> tuple[str, ...]:
        return tuple(each for stretch in self._stretches for each in stretch.fingerprints)

    @property
    def ended_at(self) -> datetime:
        """Of its last turn that was not replayed."""
        return max((stretch.ended_at for stretch in self._stretches if stretch.id), default=EPOCH)

    def reaches_back(self) -> bool:
        """Whether no older page is needed."""
        known = self._bookmark.fingerprints
        earlier = self._stretches[: -max(1, len(self._heard))]
        if known is None:
            return bool(earlier) or bool(self._agent.active_turn and not self._heard)
        if self._timed and any(map(self._is_old, self._stretches)):
            return True
        return any(known[-1:] == stretch.fingerprints[-1:] for stretch in earlier)

    def unread(self, expected: bool) -> list[TurnBuilder]:
        """Oldest first, with the heard turns in their places. `expected` says that some turn is known to be missing."""
        new = self._new(expected)
        left, drafts = list(self._stretches), list[TurnBuilder]()

        def unheard(passed: Iterable[HistoryTurn]) -> list[TurnBuilder]:
            return [self._draft(stretch) for stretch in passed if stretch in new]

        for draft in reversed(self._heard):
            if own := _place(draft, left):
                drafts[:0] = unheard(left[own.stop :])
                if not draft.whole:
                    draft.fill(item for stretch in left[own] for item in stretch.items)
                    draft.started_at = min(draft.started_at, left[own.start].started_at)
                del left[own.start :]
            drafts.insert(0, draft)
        return unheard(left) + drafts

    def _is_old(self, stretch: HistoryTurn) -> bool:
        return stretch.id is not None and stretch.started_at < self._bookmark.until

    def _new(self, expected: bool) -> set[HistoryTurn]:
        found, known = self._stretches, self._bookmark.fingerprints
        last_is_new = expected and not self._heard and not self._agent.active_turn
        if known is None:
            return set(found[-1:] if last_is_new else ())
        new = found[self._aligned(known, last_is_new) :]
        # A replay can differ from what was heard. A person's prompt would have shown in the record, though.
        new = [each for each in new if expected or each.id or each.entries[0].item.type != USER]
        if not self._timed:
            return set(new)
        # A turn can start in the very millisecond in which the last one ended.
        tied = {each for each in new if each.id and each.started_at == self._bookmark.until}
        later = {each for each in found if each.id and each.started_at > self._bookmark.until}
        return tied | later | ({each for each in new if not each.id} if not any(map(self._is_old, found)) else set())

    def _aligned(self, known: Sequence[str], last_is_new: bool) -> int:
        """The first stretch after the known ones. Replies can repeat, so the whole sequence is lined up."""
        owners = [index for index, stretch in enumerate(self._stretches) for _ in stretch.fingerprints]
        matcher = SequenceMatcher(None, known, self.fingerprints, autojunk=False)
        ours, theirs, size = ((0, 0, 0), *matcher.get_matching_blocks())[-2]
        start = theirs + len(known) - ours
        if last_is_new:
            start = max(theirs + size, min(start, len(owners) - 1))
        return owners[start] if start < len(owners) else len(self._stretches)

    def _draft(self, stretch: HistoryTurn) -> TurnBuilder:
        draft = TurnBuilder(stretch.id, stretch.started_at, stretch.ended_at)
        draft.fill(stretch.items)
        if draft.prompted and (prompted_at := self._agent.last_user_message_at):
            draft.started_at = min(draft.started_at, prompted_at)
            if not stretch.id:
                draft.heard_at = min(draft.heard_at, prompted_at)
        return draft


def _place(draft: TurnBuilder, found: Sequence[HistoryTurn]) -> slice | None:
    """Its stretches. Ids repeat, since most providers count turns anew each time that an agent is loaded."""
    fingerprint = draft.transcript.fingerprints()[-1]
    for last in reversed(range(len(found))):
        if found[last].id == draft.id if found[last].id else found[last].fingerprints[-1] == fingerprint:
            first = last
            while first and found[first - 1].id == draft.id and found[first - 1].ended_at >= draft.started_at:
                first -= 1
            return slice(first, last + 1)
    return None
