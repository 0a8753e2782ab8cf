"""What an agent is doing in an open turn: its latest step, its tool calls, and whether they go round in a loop."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from paseo_ops.daemon.timeline import TOOL, TimelineItem
from paseo_ops.words import shortened

LOOP_LENGTH = 5
"""The most different calls that a loop can consist of."""
LOOP_ROUNDS = 5
"""How often one of them must come, with no new call or result in between."""
_SUBJECT_FIELDS = ("type", "command", "filePath", "query", "url", "description", "label")
_TIMING_FIELDS = ("durationMs", "durationSeconds")
_DURATION = re.compile(r"(?<![\d.])\d[\d.]{0,20} ?(ms|s|secs?|seconds?)\b")


@dataclass(frozen=True)
class Repeat:
    """A tool call that has come several times with the same input and result."""

    digest: str
    call: TimelineItem
    count: int
    since: datetime


@dataclass(frozen=True)
class TurnActivity:
    """The progress of an open turn. Its durations leave out the time that the host slept or the daemon was away."""

    turn_id: str | None
    heard_at: datetime
    """When the turn's last event came, on the daemon's clock."""
    silence: timedelta = timedelta()
    """The time since the agent's last event, or since it last waited for a person or for its children."""
    working_time: timedelta = timedelta()
    """The turn's length, without waits for a person and any time for which paseo-ops was not running."""
    tool_calls: int = 0
    step: TimelineItem | None = None
    """The agent's latest step, without any text or output."""
    loop: tuple[Repeat, ...] = ()
    """The tool calls that the agent keeps repeating. Empty while it is waiting."""


class StepCounter:
    """Counts a turn's tool calls and detects loops. The stream repeats a tool call for each of its states."""

    def __init__(self, counted_calls: int = 0) -> None:
        """`counted_calls` are from before a restart of the server."""
        self.last: TimelineItem | None = None
        self.tool_calls = counted_calls
        self._has_ended: dict[str, bool] = {}
        self._recent: dict[str, Repeat] = {}
        """The last few different calls, the latest last."""

    @property
    def loop(self) -> tuple[Repeat, ...]:
        if all(each.count < LOOP_ROUNDS for each in self._recent.values()):
            return ()
        return tuple(sorted((each for each in self._recent.values() if each.count > 1), key=lambda each: each.since))

    def add(self, item: TimelineItem, at: datetime) -> None:
        if item.is_prompt:
            self._recent = {}
        if item.type == TOOL and not item.is_prompt:
            self._add_call(item, at)
        elif not self.last or self.last.type != item.type:
            self.last = TimelineItem(type=item.type, name=item.name)

    def _add_call(self, call: TimelineItem, at: datetime) -> None:
        if self._has_ended.get(call.call_id):
            return
        self.tool_calls += call.call_id not in self._has_ended
        self._has_ended[call.call_id] = call.status != "running"
        detail = {name: shortened(str(text)) for name, text in (call.detail or {}).items() if name in _SUBJECT_FIELDS}
        self.last = TimelineItem(type=TOOL, name=shortened(call.name), status=call.status, detail=detail)
        if call.status != "running":
            self._count(Repeat(_digest(call), self.last, 1, at))

    def _count(self, new: Repeat) -> None:
        if known := self._recent.pop(new.digest, None):
            self._recent[new.digest] = replace(known, count=known.count + 1)
        else:  # Anything new is progress, so all counts start again.
            kept = list(self._recent.values())[1 - LOOP_LENGTH :]
            self._recent = {each.digest: replace(each, count=1, since=new.since) for each in (*kept, new)}


def _digest(call: TimelineItem) -> str:
    """A hash of a call's input and result, without what differs between equal calls: the id and the duration."""
    detail = {name: value for name, value in (call.detail or {}).items() if name not in _TIMING_FIELDS}
    result = json.dumps([detail.pop("output", None), call.error]).replace(call.call_id, "")
    return hashlib.sha256(json.dumps([call.name, detail, _DURATION.sub("", result)]).encode()).hexdigest()[:12]
