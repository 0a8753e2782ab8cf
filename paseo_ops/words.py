"""How figures and foreign text are put into words."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from pathlib import PureWindowsPath

import humanize


def size(count: int) -> str:
    return humanize.naturalsize(count, binary=True, format="%.1f" if count >= 1 << 30 else "%.0f")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 5) -> str:
    first, rest = (found := list(names))[:most], found[most:]
    return ", ".join(first) + (f" and {len(rest):,} more" if rest else "")


def processes(count: int) -> str:
    return counted(count, "process", "processes")


def shortened(text: str, limit: int = 300) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def quoted(title: str) -> str:
    return f"“{shortened(title, 60)}”"


def cut_to_utf16(text: str, units: int) -> str:
    """Truncates to UTF-16 code units, as JavaScript and Google count them, without splitting a character."""
    return text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", errors="ignore")


def has_terms(terms: Iterable[str], *fields: str) -> bool:
    """Whether each term, in lower case, is somewhere in the fields."""
    text = "\n".join(fields).casefold()
    return all(term in text for term in terms)


def distinct(labels: Mapping[str, str]) -> dict[str, str]:
    """Names by id. Those that repeat get the end of their id, for people and for widgets that go by label."""
    uses = Counter(labels.values())
    return {key: label if uses[label] == 1 else f"{label} ({key[-4:]})" for key, label in labels.items()}


def abbreviated(labels: Mapping[str, str], limit: int) -> dict[str, str]:
    """Short names by id. Those that begin alike lose their middle, so that the part where they differ shows."""
    short = {}
    for key, label in labels.items():
        twins = [other for other in labels.values() if other != label and other[: limit - 1] == label[: limit - 1]]
        if twins and len(label) > limit:
            head, shared = limit // 3, max(_shared_start(label, twin) for twin in twins)
            room = limit - head - 1
            start = min(shared - room // 3, len(label) - room)
            short[key] = f"{label[:head]}…{shortened(label[start:], room)}"
        else:
            short[key] = shortened(label, limit)
    return distinct(short)


def _shared_start(one: str, other: str) -> int:
    return next((place for place, pair in enumerate(zip_longest(one, other)) if pair[0] != pair[1]), len(one))


def as_directory(typed: str) -> str:
    """A typed path with `~` expanded, and without quotes or a trailing slash, which would make a second project."""
    path = os.path.expanduser(typed.strip().strip("\"'"))  # noqa: PTH111 (`Path.expanduser` raises for an unknown user)
    return re.sub(r"(?<=[^:/\\])[/\\]+$", "", path)


def folder_name(directory: str) -> str:
    return PureWindowsPath(directory).name or directory  # A Windows path accepts both kinds of separator.


def escape_controls(text: str) -> str:
    """Spells out the characters that could hide or reorder part of a command."""
    hidden = {char for char in set(text) - {"\n", "\t"} if unicodedata.category(char) in ("Cc", "Cf", "Cs")}
    return text.translate({ord(char): char.encode("unicode_escape").decode() for char in hidden})


def strip_ansi(text: str) -> str:
    """Removes a terminal's colour codes."""
    return re.sub(r"\x1b\[[0-9;]{0,30}m", "", text)


def escape_formula(text: str) -> str:
    """Escapes a cell that starts like a formula, which a spreadsheet would otherwise run."""
    return f"'{text}" if text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@")) else text
