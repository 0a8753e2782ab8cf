"""How figures and foreign text are put into words."""

import unicodedata
from pathlib import PureWindowsPath

import humanize


def size(count: int) -> str:
    return humanize.naturalsize(count, binary=True, format="%.1f" if count >= 1 << 30 else "%.0f")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def processes(count: int) -> str:
    return counted(count, "process", "processes")


def shortened(text: str, limit: int = 300) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def folder_name(directory: str) -> str:
    return PureWindowsPath(directory).name or directory  # It reads both kinds of separator.


def unmasked(text: str) -> str:
    """Spells out the characters that could hide or reorder part of a command."""
    hidden = {char for char in set(text) - {"\n", "\t"} if unicodedata.category(char) in ("Cc", "Cf")}
    return text.translate({ord(char): char.encode("unicode_escape").decode() for char in hidden})
