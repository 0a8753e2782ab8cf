"""Reads what a person typed or pasted, from an editor, a word processor or a spreadsheet, as an outline."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

from paseo_ops.errors import Refusal
from paseo_ops.words import counted

MAX_CHARACTERS = 500_000
MAX_LINES = 5_000
MAX_ROW_LINES = 500
HEADER_WITHIN = 6

Skipped = Literal["ticked item", "heading", "rule"]

# The rules left out would swallow lines that are todos, and some take quadratic time.
_MARKDOWN = MarkdownIt("zero").enable(["list", "heading", "hr", "fence"]).disable("inline")
_INVISIBLE = re.compile(r"[\ufeff\u200b\0]|\x1b\[[0-9;]{0,30}m")
_HARD_SPACE = re.compile(r"[\xa0\u2007\u202f]")
_MARGIN = re.compile(r"\s*(?:>\s+|>$)*")
# Word's bullets are in a private range, and it shows a level by the glyph alone.
_GLYPH = re.compile(r"(?:(?P<second>o\t|[◦○])|(?P<third>§\t|[\uf0a7▪■])|[•●‣\u2043·➢\uf000-\uf0ff]|[\u2013—]\s)\s*")
_NUMBER_CELL = re.compile(r"\(?(?:\d{1,3}(?:\.\d{1,3})*[.)]?|[a-z][.)]|[ivx]{2,4}[.)]|[-*+])\t\s*")
_YEAR = re.compile(r"\d{4,}[.)]")
_BOX = re.compile(r"(?:\[(?:(?P<cross>[xX])| ?)\](?:\s+|$)|(?:(?P<tick>[☑☒✅✓✔])|☐)\ufe0f?\s*)")
_RULE = re.compile(r"[-=_*—─|:+\s]+")
_TITLE_COLUMNS = ("title", "summary", "task", "tasks", "todo", "todos", "to do", "item", "name")


@dataclass
class Item:
    title: str
    notes: list[str] = field(default_factory=list)
    ticked: bool = False
    below: list["Item"] = field(default_factory=list)


@dataclass
class Paste:
    items: list[Item] = field(default_factory=list)
    skipped: dict[Skipped, list[str]] = field(default_factory=dict)

    def skip(self, kind: Skipped, text: str) -> None:
        self.skipped.setdefault(kind, []).append(text)

    @property
    def what_was_skipped(self) -> str:
        counts = ", ".join(counted(len(texts), kind) for kind, texts in self.skipped.items())
        return f"Skipped {counts}." if counts else ""


class _Table(NamedTuple):
    first_row: int = 0
    delimiter: str = "\t"
    title_column: int = 0


@dataclass
class _Line:
    indent: int
    text: str
    notes: list[str]
    """The rest of its cell, and the cells beside it."""
    source: str
    kind: Literal["text", "item", "code", "heading", "rule"] = "text"


def read(text: str, deepest: int) -> Paste:
    """Items nest by their indentation, to `deepest` levels below the top. A single line is a title as typed."""
    if len(text) > MAX_CHARACTERS or len(text.splitlines()) > MAX_LINES:
        raise Refusal(f"Paste at most {MAX_LINES:,} lines and {MAX_CHARACTERS:,} characters at a time.")
    sources = _HARD_SPACE.sub(" ", _INVISIBLE.sub("", unicodedata.normalize("NFC", text))).splitlines()
    if len(filled := [source.strip() for source in sources if source.strip()]) == 1:
        title = filled[0][glyph.end() :] if (glyph := _GLYPH.match(filled[0])) else filled[0]
        return Paste([Item(title)] if title else [])
    lines = [line for line in _lines(sources, _table(sources)) if line.text]
    if len(lines) > 2 and lines[0].text.startswith("```") and lines[-1].text == "```":  # As copied from a chat.
        lines[0].kind = lines[-1].kind = "rule"
    _mark_blocks([line for line in lines if line.kind == "text"])
    _mark_headings(lines)
    paste = _outline(lines, deepest)
    paste.items = list(_still_open(paste.items, paste))
    return paste


def _table(sources: list[str]) -> _Table:
    """Commas and semicolons part cells only below a row that names the title's column: titles have commas too."""
    for place, source in enumerate(sources[:HEADER_WITHIN]):
        for delimiter in "\t,;":
            names = [cell.strip(' "').casefold() for cell in source.split(delimiter)]
            known = [name for name in _TITLE_COLUMNS if name in names]
            if known and sum(map(bool, names)) > 1 and (delimiter == "\t" or f"{delimiter} " not in source):
                return _Table(place + 1, delimiter, names.index(known[0]))
    return _Table()


def _lines(sources: list[str], table: _Table) -> Iterator[_Line]:
    for source in sources[: table.first_row]:
        yield _Line(0, source.strip(), [], source, "heading")
    place = table.first_row
    while place < len(sources):
        source = sources[place]
        margin = margin_match.end() if (margin_match := _MARGIN.match(source)) else 0
        indent, text, bullet = len(source[:margin].replace(">", "").expandtabs(4)), source[margin:], ""
        if table.title_column:
            indent, text = 0, source  # Its empty cells are no indentation.
        elif mark := _GLYPH.match(text) or _NUMBER_CELL.match(text):
            indent += {"second": 1, "third": 2}.get(mark.lastgroup or "", 0)
            text, bullet = text[mark.end() :], "- "
        cells, used = _row(text, sources, place, table.delimiter)
        cells.insert(0, cells.pop(table.title_column) if table.title_column < len(cells) else "")
        first, *rest = [part.strip() for cell in cells for part in cell.splitlines() if part.strip()] or [""]
        yield _Line(indent, bullet + first, rest, "\n".join(sources[place : place + used]))
        place += used


def _row(text: str, sources: list[str], place: int, delimiter: str) -> tuple[list[str], int]:
    """The cells of the row that starts with `text`, and how many lines it takes."""
    if text.startswith("|") and text.rstrip().endswith("|"):
        return text.split("|"), 1
    lines = (f"{sources[each] if each > place else text}\n" for each in range(place, len(sources))[:MAX_ROW_LINES])
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:  # Its quotation marks are a person's, not a spreadsheet's.
        return text.split(delimiter), 1


def _mark_blocks(lines: list[_Line]) -> None:
    """Each line is parsed as a block of its own: people indent and number more loosely than Markdown allows."""
    for token in _MARKDOWN.parse(
        "\n\n".join(f"\\{each.text}" if _YEAR.match(each.text) else each.text for each in lines)
    ):
        if not token.map:
            continue
        first, last = token.map[0] // 2, (token.map[1] - 1) // 2
        line = lines[first]
        if token.type == "fence" and not token.level and last > first and lines[last].text.startswith(token.markup):
            for each in lines[first : last + 1]:
                each.kind = "code"
        elif token.type in ("hr", "heading_open") and not token.level:
            line.kind = "rule" if token.type == "hr" else "heading"
        elif token.type == "list_item_open" and token.level == 1:
            line.kind, line.text = "item", line.text[len(token.info + token.markup) :].strip()


def _mark_headings(lines: list[_Line]) -> None:
    """Those that only their neighbours give away: an underlined line, or the top row of a Markdown table."""
    for line in lines:
        if line.kind == "text" and _RULE.fullmatch(line.source):
            line.kind = "rule"
    for line, following in pairwise(lines):
        # A short `---` under a todo only parts it from the next.
        underlines = following.source.strip()[0] in "=|" or len(following.text) >= max(4, len(line.text))
        if line.kind == "text" and following.kind == "rule" and underlines:
            line.kind = "heading"


def _outline(lines: list[_Line], deepest: int) -> Paste:
    paste = Paste()
    above: list[tuple[_Line, Item]] = []
    for line in lines:
        if line.kind in ("heading", "rule"):
            paste.skip("heading" if line.kind == "heading" else "rule", line.source.strip())
            above = []
            continue
        if line.kind == "code" and above:
            above[0][1].notes.append(line.source)
            continue
        box = _BOX.match(line.text)
        if not (texts := [*filter(None, [line.text[box.end() if box else 0 :], *line.notes])]):
            continue
        while above and above[-1][0].indent >= line.indent:
            above.pop()
        if above and above[-1][0].kind == "item" and line.kind == "text" and not box:
            above[-1][1].notes += texts  # As in Markdown, it continues the item.
            continue
        del above[deepest:]
        item = Item(texts[0], texts[1:], ticked=bool(box and box.lastgroup))
        (above[-1][1].below if above else paste.items).append(item)
        above.append((line, item))
    return paste


def _still_open(items: list[Item], paste: Paste) -> Iterator[Item]:
    """What is open below a ticked item is still work, and takes its place."""
    for item in items:
        if item.ticked:
            paste.skip("ticked item", " ".join([item.title, *item.notes]))
            yield from _still_open(item.below, paste)
        else:
            yield item
