"""The lines by which an agent reports on its todo. A false "done" is worse than a missed one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from paseo_ops.todos.model import MAX_SUBTASKS
from paseo_ops.turns.own_lines import MARKER_PREFIX, TooComplex, own_lines

MAX_SUBTASK_LINES = 2 * MAX_SUBTASKS

_BULLET = re.compile(r"^(?:[-+*•]|\d+[.)])\s+")
_MARKER = re.compile(r"(?P<open>[*_`]*)TODO-(?P<name>STATUS|SUBTASK-DONE|SUBTASK)(?P<mid>[*_`]*:[*_`]*)\s*(?P<rest>.*)")
_BLOCKED = re.compile(r"BLOCKED[*_`]*(?::[*_`]*\s*(?P<reason>.*))?")
_DUNDER = re.compile(r"__[a-z0-9_]+__")
_PLACEHOLDER = re.compile(r"<[^<>]*>(?: > <[^<>]*>)*")


class SubtaskLine(NamedTuple):
    title: str
    done: bool


@dataclass(frozen=True)
class MarkerReport:
    status: Literal["done", "blocked"] | None = None
    reason: str = ""
    line: str = ""
    """The line that gave the status."""
    subtasks: tuple[SubtaskLine, ...] = ()


def read(messages: Sequence[str]) -> MarkerReport:
    """Reads a turn's markers. Subtasks count in any message; a status only in the last, if not contradicted there."""
    subtasks: list[SubtaskLine] = []
    statuses: list[MarkerReport] = []
    spent = {"steps": 0}
    for message in messages:
        statuses = []
        for line in _own_lines(message, spent) if MARKER_PREFIX in message else ():
            if not (marker := _MARKER.fullmatch(_BULLET.sub("", line))):
                continue
            value = _value(marker)
            if marker["name"] != "STATUS":
                if value and not _PLACEHOLDER.fullmatch(value):
                    subtasks.append(SubtaskLine(value, marker["name"] == "SUBTASK-DONE"))
            elif value.strip("*_`") == "DONE":
                statuses.append(MarkerReport("done", "", line))
            elif blocked := _BLOCKED.fullmatch(value.lstrip("*_`")):
                statuses.append(MarkerReport("blocked", blocked["reason"] or "", line))
            else:
                statuses.append(MarkerReport())  # "BLOCKED - no key" is no marker, but it does contradict a DONE.
    agreed = len({each.status for each in statuses}) == 1 and not _PLACEHOLDER.fullmatch(statuses[-1].reason)
    status = statuses[-1] if agreed else MarkerReport()
    return MarkerReport(status.status, status.reason, status.line, tuple(dict.fromkeys(subtasks))[:MAX_SUBTASK_LINES])


def without_markers(message: str) -> str:
    """The message without its marker lines, for a person to read."""
    lines = message.split("\n")
    return "\n".join(line for line in lines if not _MARKER.fullmatch(_BULLET.sub("", line.strip()))).strip()


def _value(marker: re.Match[str]) -> str:
    """A marker's text after the colon, without emphasis around the whole line or around that text."""
    value = marker["rest"]
    if marker["mid"] == ":":
        value = value.removesuffix(marker["open"][::-1])
    wrapped = not _DUNDER.fullmatch(value) and re.fullmatch(r"([*_`]{1,3})([^*_`].*)\1", value)
    return (wrapped[2] if wrapped and wrapped[1] not in wrapped[2] else value).strip()


def _own_lines(message: str, spent: dict[str, int]) -> Iterator[str]:
    try:
        return own_lines(message, spent)
    except TooComplex:
        return iter(())
