"""Diffs as HTML: from lines that the daemon has parsed, from a patch, or from a text before and after."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from paseo_ops.views.markup.code import code_block, coloured_lines
from paseo_ops.views.markup.safe import Html, escaped
from paseo_ops.words import folder_name

MAX_ROWS = 5_000
"""A longer diff is one block of plain text, which a browser lays out far faster."""
MAX_COMPARED = 600
"""The most lines to compare, on both sides together. Matching them takes cubic time at worst."""

LineKind = Literal["add", "remove", "context", "header"]
SIGNS: dict[LineKind, str] = {"add": "+", "remove": "-", "context": " ", "header": ""}
_KINDS = {sign: kind for kind, sign in SIGNS.items() if sign}
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


class DiffLine(NamedTuple):
    kind: LineKind
    text: str
    """The line without its leading sign."""
    old: int | None = None
    new: int | None = None


def diff_html(lines: Sequence[DiffLine], path: str = "") -> Html:
    """`path` decides the syntax colours. There are columns for line numbers if any line has one."""
    if len(lines) > MAX_ROWS:
        return code_block("\n".join(SIGNS[line.kind] + line.text for line in lines))
    code = "\n".join(line.text.replace("\n", "\\n") for line in lines if line.kind != "header")
    coloured = iter(coloured_lines(code, folder_name(path)))
    numbered = any(line.old or line.new for line in lines)
    rows = []
    for line in lines:
        numbers = "".join(f'<i data-number="{each or ""}"></i>' for each in (line.old, line.new)) if numbered else ""
        text = escaped(line.text) if line.kind == "header" else next(coloured)
        rows.append(f'<div class="{line.kind}">{numbers}<b>{SIGNS[line.kind]}</b><code>{text}</code></div>')
    return Html(f'<div class="diff">{"".join(rows)}</div>')


def patch_lines(patch: str) -> list[DiffLine]:
    """Parses a unified diff. Whatever is not a changed or context line is kept as a header."""
    lines = []
    old = new = old_left = new_left = 0
    for text in patch.removesuffix("\n").split("\n"):
        kind, in_hunk = _KINDS.get(text[:1], "header"), old_left > 0 or new_left > 0
        if hunk := _HUNK.match(text):
            old, old_left, new, new_left = (int(number or 1) for number in hunk.groups())
        if kind == "header" or (not in_hunk and text.startswith(("--- ", "+++ "))):
            lines.append(DiffLine("header", text))
        elif in_hunk:
            in_old, in_new = kind != "add", kind != "remove"
            lines.append(DiffLine(kind, text[1:], old if in_old else None, new if in_new else None))
            old, old_left, new, new_left = old + in_old, old_left - in_old, new + in_new, new_left - in_new
        else:  # Codex writes patches with no line numbers.
            lines.append(DiffLine(kind, text[1:]))
    return lines


def changed_lines(before: str, after: str) -> list[DiffLine]:
    """Compares two texts, keeping every line. There are no line numbers, since an edit does not give its position."""
    return list(_compared(before.split("\n") if before else [], after.split("\n") if after else []))


def _compared(old: list[str], new: list[str]) -> Iterator[DiffLine]:
    if len(old) + len(new) > MAX_COMPARED:
        yield from (DiffLine("remove", text) for text in old)
        yield from (DiffLine("add", text) for text in new)
        return
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield from (DiffLine("context" if tag == "equal" else "remove", text) for text in old[old_start:old_end])
        if tag != "equal":
            yield from (DiffLine("add", text) for text in new[new_start:new_end])
