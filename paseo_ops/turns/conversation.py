"""The end of an agent's timeline, as far back as it was read, kept up to date from the stream."""

from dataclasses import dataclass, replace
from datetime import datetime

from paseo_ops.daemon.timeline import ASSISTANT, BOUNDARY, REPLACED, TOOL, USER, Streamed, TimelineItem, TimelinePage

REASONING = "reasoning"


@dataclass(frozen=True, eq=False)
class ConversationStep:
    """One prompt, message or tool call. It is replaced on every change, so its rendering can be cached by identity."""

    seq: int
    """The sequence number at which it began, which never changes within an epoch."""
    last_seq: int
    item: TimelineItem
    turn_id: str | None = None
    at: datetime | None = None

    @property
    def text(self) -> str:
        return self.item.text.removeprefix(BOUNDARY)


@dataclass(frozen=True)
class Conversation:
    epoch: str
    steps: tuple[ConversationStep, ...]
    has_older: bool
    last_seq: int

    @classmethod
    def of(cls, page: TimelinePage) -> "Conversation":
        steps = tuple(
            ConversationStep(each.seq_start, each.seq_end, each.item, each.turn_id, each.timestamp)
            for each in page.entries
        )
        return cls(page.epoch, steps, page.has_older, max((each.seq_end for each in page.entries), default=0))

    def with_older(self, page: "Conversation") -> "Conversation":
        """Prepends a page of older steps. In a new epoch, the page is the timeline's end and replaces everything."""
        if page.epoch != self.epoch:
            return page
        before = tuple(step for step in page.steps if step.seq < self.steps[0].seq)
        # An update to a tool call that began before these steps was taken for a new call. The page has it in its place.
        calls = {(step.turn_id, step.item.call_id) for step in before if step.item.type == TOOL and step.turn_id}
        after = tuple(step for step in self.steps if (step.turn_id, step.item.call_id) not in calls)
        return replace(self, steps=before + after, has_older=page.has_older and bool(before))

    def with_event(self, streamed: Streamed) -> "Conversation | None":
        """Applies a stream event as the daemon's history would. None if earlier events were missed or discarded."""
        item, seq = streamed.event.item, streamed.seq
        if item is None:
            return None if streamed.event.type == REPLACED and streamed.epoch != self.epoch else self
        if seq is None or streamed.epoch != self.epoch or seq > self.last_seq + 1:
            return None
        if seq <= self.last_seq:
            return self
        steps, new = list(self.steps), ConversationStep(seq, seq, item, streamed.event.turn_id, streamed.timestamp)
        if item.type == TOOL and (place := self._place_of_call(new)) is not None:
            steps[place] = replace(new, seq=steps[place].seq, item=_updated_call(steps[place].item, item))
        elif steps and _continues(last := steps[-1], new):
            steps[-1] = replace(new, seq=last.seq, item=last.item.replace(text=last.item.text + item.text))
        else:
            steps.append(new)
        return replace(self, steps=tuple(steps), last_seq=seq)

    def _place_of_call(self, new: ConversationStep) -> int | None:
        for place in reversed(range(len(self.steps))):
            if self.steps[place].turn_id != new.turn_id:
                break
            if self.steps[place].item.call_id == new.item.call_id:
                return place
        return None

    def call(self, call_id: str) -> TimelineItem | None:
        return next((step.item for step in reversed(self.steps) if step.item.call_id == call_id), None)

    @property
    def latest_words(self) -> str:
        """The last thing that the agent said since it was last told anything."""
        for step in reversed(self.steps):
            if step.item.type == USER:
                break
            if step.item.type == ASSISTANT and step.text.strip():
                return step.text
        return ""


def _continues(last: ConversationStep, new: ConversationStep) -> bool:
    same_message = new.item.message_id in (None, last.item.message_id)
    same_kind = new.item.type == last.item.type and new.item.type in (ASSISTANT, REASONING)
    return same_kind and same_message and new.turn_id == last.turn_id and new.seq == last.last_seq + 1


def _updated_call(old: TimelineItem, new: TimelineItem) -> TimelineItem:
    says_less = (new.detail or {}).get("type") == "unknown" and (old.detail or {}).get("type") not in (None, "unknown")
    return new.replace(detail=old.detail) if says_less else new
