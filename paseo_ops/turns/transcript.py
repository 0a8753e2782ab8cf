"""What an agent said in one turn, in bounded memory however long the turn runs."""

import hashlib
from collections import deque
from contextlib import suppress

from paseo_ops.daemon.timeline import ASSISTANT, BOUNDARY, FAILURE_PREFIX, TimelineItem
from paseo_ops.turns.model import MAX_LAST_MESSAGE
from paseo_ops.turns.own_lines import MARKER_PREFIX, TooComplex, without_start

MAX_KEPT = 200_000
SHORTENED = "[Of the start of this long message, only the lines that report on its todo were kept.]\n\n"
CLIPPED = "[The start of this message was too long to keep.]\n"
"""Begins a message that was cut blindly. Unlike a shortened one, it may start inside a code block."""
FINGERPRINTED = 200
REMEMBERED_FINGERPRINTS = 100


class Transcript:
    def __init__(self) -> None:
        self.last_message_id: str | None = None
        self._with_markers = _Messages(MAX_KEPT)
        self._recent = _Messages(MAX_LAST_MESSAGE)
        self._writing: str | None = None
        self._fingerprints: deque[str] = deque(maxlen=REMEMBERED_FINGERPRINTS)
        self._reply_end: str | None = None

    def add(self, item: TimelineItem) -> None:
        """Adds a timeline item. Adjacent chunks with one message id are one message."""
        if item.type != ASSISTANT or item.message_id != self.last_message_id:
            self._end_message()
        if item.is_prompt and self._reply_end is not None:
            self._fingerprints.append(fingerprint(self._reply_end))
            self._reply_end = None
        self._reply_end = self._reply_end or ""
        if item.type == ASSISTANT:
            piece = MAX_KEPT // 4
            for start in range(0, len(item.text), piece):
                self._writing = _bounded((self._writing or "") + item.text[start : start + piece])
            self.last_message_id = item.message_id

    def messages(self) -> tuple[str, ...]:
        """The last few messages, after any earlier ones that may hold a marker. Call it only once the turn is over."""
        self._end_message()
        return (*self._with_markers.texts, *self._recent.texts)

    def fingerprints(self) -> tuple[str, ...]:
        """A fingerprint of the reply to each prompt, since replayed history cannot tell a steer from a new turn."""
        self._end_message()
        return (*self._fingerprints, fingerprint(self._reply_end or ""))

    def _end_message(self) -> None:
        message, self._writing = self._writing, None
        if not message or message.isspace():
            return
        self._reply_end = _end_of(f"{self._reply_end or ''}{message}")
        for older in self._recent.add(message.removeprefix(BOUNDARY)):
            if MARKER_PREFIX in older:
                self._with_markers.add(older)


class _Messages:
    """The newest messages that fit in so many characters. The last is always kept."""

    def __init__(self, room: int) -> None:
        self.texts: deque[str] = deque()
        self._room = room

    def add(self, text: str) -> list[str]:
        """Adds a message, and returns those that were dropped to make room."""
        self.texts.append(text)
        self._room -= len(text)
        dropped = []
        while self._room < 0 and len(self.texts) > 1:
            dropped.append(self.texts.popleft())
            self._room += len(dropped[-1])
        return dropped


def _bounded(message: str) -> str:
    if len(message) <= MAX_KEPT:
        return message
    if not message.startswith(CLIPPED):
        with suppress(TooComplex):
            if len(shorter := without_start(message, MAX_KEPT // 4)) <= MAX_KEPT * 3 // 4:
                return SHORTENED + shorter
    return CLIPPED + message[-MAX_KEPT // 2 :]


def fingerprint(reply: str) -> str:
    """A hash of a reply's end, which is what survives: a restart drops ids and errors, and a page cuts off the start.

    Bookmarks store these, so a change of the recipe needs a migration.
    """
    return hashlib.sha256(_end_of(reply).encode()).hexdigest()[:12]


def _end_of(reply: str) -> str:
    return "".join(reply.partition(FAILURE_PREFIX)[0].split())[-FINGERPRINTED:]
