"""Finding past work by its text: the journal's turns, and todos."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from paseo_ops.errors import Refusal
from paseo_ops.todos.model import Todo
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn

MAX_QUERY = 200
BEFORE, AFTER = 40, 120
"""How many characters a passage shows on each side of where its match begins."""

MatchedPart = Literal["prompt", "reply", "error", "todo"]


class Hit(NamedTuple):
    found: Turn | Todo
    title: str
    at: datetime
    part: MatchedPart
    passage: str


def turn_hits(journal: Journal, text: str, limit: int) -> list[Hit]:
    """The turns that match the text, newest first."""
    patterns, hits = _patterns(text), []
    for turn in journal.search(text, limit):
        parts: list[tuple[MatchedPart, str]] = [("error", turn.error or "")]
        parts += [*(("reply", reply) for reply in reversed(turn.replies)), ("prompt", turn.prompt)]
        hits.append(Hit(turn, turn.agent_name or "Unnamed agent", turn.ended_at, *_best_passage(parts, patterns)))
    return hits


def todo_hits(todos: Iterable[Todo], text: str, limit: int) -> list[Hit]:
    """The undeleted todos whose title, notes or subtasks match, the most recently changed first."""
    patterns, hits = _patterns(text), list[Hit]()
    for todo in sorted(todos, key=lambda todo: todo.updated_at, reverse=True) if patterns else ():
        if len(hits) == limit:
            break
        texts = (todo.notes, *(subtask.title for subtask in todo.subtasks), todo.title)
        folded = _folded(" ".join(texts))
        if not todo.deleted_at and all(pattern.search(folded) for pattern in patterns):
            passage = _best_passage([("todo", each) for each in texts], patterns)
            hits.append(Hit(todo, todo.title, todo.updated_at, *passage))
    return hits


def _patterns(text: str) -> list[re.Pattern[str]]:
    """A pattern for each typed word. As in the full-text index, any punctuation matches between its parts."""
    if len(text) > MAX_QUERY:
        raise Refusal(f"A search can have at most {MAX_QUERY} characters.")
    patterns = []
    for pieces in filter(None, (_folded(word).split() for word in text.split())):
        first, *rest = map(re.escape, pieces)
        # Checking for the start of a word afterwards lets `re` scan for the literal, which is many times quicker.
        patterns.append(re.compile(" *".join([f"{first}(?<![a-z0-9]{first})", *rest])))
    return patterns


def _best_passage(
    parts: Sequence[tuple[MatchedPart, str]], patterns: Sequence[re.Pattern[str]]
) -> tuple[MatchedPart, str]:
    """An excerpt from the first part that matches the most words, around the longest match."""
    candidates = []
    for part, text in parts:
        if text := unicodedata.normalize("NFC", " ".join(text.split())):
            folded = _folded(text)
            candidates.append((part, text, [found for pattern in patterns if (found := pattern.search(folded))]))
    part, text, matches = max(candidates, key=lambda each: len(each[2]))
    place = max(matches, key=lambda match: len(match[0])).start() if matches else 0
    start, end = max(0, place - BEFORE), place + AFTER
    # Start the excerpt at a word boundary if there is one.
    start = (start and text.find(" ", start, place) + 1) or start
    return part, f"{'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))}"


def _folded(text: str) -> str:
    """Text as the index has it: lower case, no accents, spaces for punctuation. NFC text keeps its offsets."""
    return unicodedata.normalize("NFC", text).translate(_FOLDING)


class _Folding(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        lower, category = chr(code).lower()[0], unicodedata.category(chr(code))
        base = unicodedata.normalize("NFD", lower)[0]
        is_separator = category[0] not in "LNM" and category != "So"
        return self.setdefault(code, " " if is_separator else base if base.isascii() else lower)


_FOLDING = _Folding()
