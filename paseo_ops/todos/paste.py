"""Reads typed or pasted text as todos. A text is one of three things: a single title, a table or a list."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

from paseo_ops.errors import Refusal
from paseo_ops.todos import checklist, paste_tables
from paseo_ops.todos.model import Todo
from paseo_ops.todos.paste_tables import Table, TableRow
from paseo_ops.validation import checked
from paseo_ops.words import counted, strip_ansi

MAX_CHARACTERS = 500_000
MAX_LINES = 5_000

Skipped = Literal["ticked item", "heading", "rule", "header row", "title row", "code block"]

# Without Markdown's lists: people indent and number more loosely than it allows.
_MARKDOWN = MarkdownIt("zero").enable(["heading", "fence", "table"]).disable("inline")
_INVISIBLE = re.compile(r"[\ufeff\u200b\0]")
_HARD_SPACE = re.compile(r"[\xa0\u2007\u202f]")
_MARGIN = re.compile(r"\s*(?:>\s+|>$)*")
# Word's bullets are in a private range, and it shows a level by the glyph alone.
_GLYPH = re.compile(r"(?:(?P<second>o\t|[◦○])|(?P<third>§\t|[\uf0a7▪■])|[•●‣\u2043·➢\uf000-\uf0ff]|[\u2013—]\s)\s*")
_BULLET = re.compile(r"[-*+](?:\s+|$)")
_NUMBER = re.compile(r"\(?(?P<number>\d{1,3}(?:\.\d{1,3})*)(?:[.)](?:\s+|$)|(?<=\.\d)\t\s*)")
_LETTER = re.compile(r"\(?(?P<letter>[a-zA-Z]|[ivx]{2,4}|[IVX]{2,4})[.)]\s+")
_BOX = re.compile(r"(?:\[(?:(?P<cross>[xX])| ?)\](?:\s+|$)|(?:(?P<tick>[☑☒✅✓✔])|☐)\ufe0f?\s*)")
_RULE = re.compile(r"[-=_*—─|:+\s]{2,}")
_CELL_BORDER = re.compile(r"(?<!\\)\|")


@dataclass
class PastedItem:
    title: str
    notes: list[str] = field(default_factory=list)
    ticked: bool = False
    line: int | None = None
    """The item's line number, from 1. None if the text was a single line."""
    below: list["PastedItem"] = field(default_factory=list)


@dataclass
class Paste:
    items: list[PastedItem] = field(default_factory=list)
    skipped: list[tuple[Skipped, str]] = field(default_factory=list)

    @property
    def what_was_skipped(self) -> str:
        counts = ", ".join(counted(count, kind) for kind, count in Counter(kind for kind, _ in self.skipped).items())
        return f"Skipped {counts}." if counts else ""


class _Block(NamedTuple):
    """A line, a table's row or a code block, before it is nested."""

    kind: Literal["text", "item", "row"] | Skipped
    line: int
    texts: list[str]
    indent: tuple[int, int] = (0, 0)
    """The width of its margin, then the level that its bullet shows."""


def read(text: str, deepest: int) -> Paste:
    """Items nest by their indentation, to `deepest` levels below the top. A single line is a title as typed."""
    if len(text) > MAX_CHARACTERS or len(text.splitlines()) > MAX_LINES:
        raise Refusal(f"Paste at most {MAX_LINES:,} lines and {MAX_CHARACTERS:,} characters at a time.")
    text = _HARD_SPACE.sub(" ", _INVISIBLE.sub("", strip_ansi(unicodedata.normalize("NFC", text))))
    lines = [line.rstrip(" ") for line in text.splitlines()]
    filled = [at for at, line in enumerate(lines) if line.strip()]
    if len(filled) < 2:
        title = text.strip()[glyph.end() :] if (glyph := _GLYPH.match(text.strip())) else text.strip()
        return Paste([PastedItem(title)] if title else [])
    blocks = []
    # The whole text is in a code fence, as copied from a chat.
    if lines[filled[0]].lstrip().startswith("```") and lines[filled[-1]].strip() == "```":
        for at in filled[0], filled[-1]:
            blocks.append(_Block("rule", at + 1, [lines[at]]))
            lines[at] = ""
    table = paste_tables.delimited(lines, _is_list_item)
    paste = _nest([*blocks, *(_table_blocks(table) if table else _list_blocks(lines))], deepest)
    paste.items = list(_still_open(paste.items, paste))
    return paste


def _is_list_item(line: str) -> bool:
    text = _split_margin(line)[1]
    return any(bullet.match(text) for bullet in (_GLYPH, _BULLET, _NUMBER, _BOX))


def _split_margin(line: str) -> tuple[int, str]:
    """The width of a line's indentation, not counting a quotation's `>`, and the text after it."""
    text = _MARGIN.sub("", line, count=1)
    return len(line.removesuffix(text).replace(">", "").expandtabs(4)), text.rstrip()


def _table_blocks(table: Table) -> Iterator[_Block]:
    yield from (_Block("title row", row.line, row.cells) for row in table.above_header)
    if table.header:
        yield _Block("header row", table.header.line, table.header.cells)
    title_column, first_note = table.title_column, int(table.numbered)
    for line, cells, _ in table.rows:
        if table.header and cells == table.header.cells:  # An export repeats its header on each page.
            yield _Block("header row", line, cells)
            continue
        column = title_column
        if table.indents:
            column = max(column, next(at for at, cell in enumerate(cells) if cell))
        if not any(cells[column : column + 1]):
            raise Refusal(f"Line {line}: that row has no title in column {column + 1}. Fill it in, or remove the row.")
        ordered = [cells[column], *cells[first_note:column], *cells[column + 1 :]]
        texts = [text.strip() for cell in ordered for text in cell.splitlines() if text.strip()]
        yield _Block("row", line, texts, (column - title_column, 0))


def _list_blocks(lines: list[str]) -> Iterator[_Block]:
    """A list may be Markdown, with headings, code blocks and tables between its items."""
    margins, texts = zip(*map(_split_margin, lines), strict=True)
    # A table ends at the first line that is no row, where Markdown would wait for an empty one.
    tokens = _MARKDOWN.parse("\n".join(text if "|" in text or text[:1] in "#`~" else "" for text in texts) + "\n")
    starts = {token.map[0]: (token, token.map[1]) for token in tokens if token.map and not token.level}
    bullets, first = _Bullets(texts), next((at for at, text in enumerate(texts) if text), 0)
    at = 0
    while at < len(texts):
        text, (token, end) = texts[at], starts.get(at, (None, 0))
        if token and token.type == "fence":
            if end - at < 2 or not texts[end - 1].startswith(token.markup):
                raise Refusal(f"Line {at + 1}: that code block is never closed. End it with {token.markup}.")
            yield _Block("code block", at + 1, lines[at:end])
        elif token and token.type == "table_open":
            rows = [_pipe_row(each + 1, texts[each]) for each in range(at + 2, end)]
            yield from _table_blocks(Table([row for row in rows if any(row.cells)], _pipe_row(at + 1, text)))
        elif text.startswith("|") and text.endswith("|") and not _RULE.fullmatch(text):  # Rows without their header.
            end = at + 1 + len(list(takewhile(lambda each: each.startswith("|"), texts[at + 1 :])))
            rows = [_pipe_row(each + 1, texts[each]) for each in range(at, end) if not _RULE.fullmatch(texts[each])]
            yield from _table_blocks(Table([row for row in rows if any(row.cells)]))
        else:
            end = at + 1
            is_heading = bool(token and token.type == "heading_open" and not text.startswith("# of "))
            if _RULE.fullmatch(text):
                yield _Block("rule", at + 1, [text])
            elif bullet := bullets.read(text):
                yield _Block("item", at + 1, [bullet.rest], (margins[at], bullet.level))
            elif is_heading or _underlined(*texts[at : at + 2]) or (at == first and paste_tables.is_title_header(text)):
                yield _Block("heading", at + 1, [text])
            elif text:
                yield _Block("text", at + 1, [text], (margins[at], 0))
        at = end


def _pipe_row(line: int, text: str) -> TableRow:
    """A Markdown table's row. It is split here, since the parser drops the cells of a row wider than its header."""
    return TableRow(line, [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(text.removeprefix("|"))])


def _underlined(text: str, following: str = "") -> bool:
    """Whether the following line underlines the text as a heading. A short `---` only separates two todos."""
    return bool(text and _RULE.fullmatch(following)) and (following[0] == "=" or len(following) >= max(4, len(text)))


class _Bullet(NamedTuple):
    level: int
    rest: str


class _Bullets:
    """The bullets, numbers and letters of one list. Word processors copy no indentation, so these give a level too."""

    def __init__(self, texts: tuple[str, ...]) -> None:
        letters = {found["letter"] for text in texts if (found := _LETTER.match(text))}
        # Only in a sequence: "E. coli" and "v. 2" are titles.
        self._lower = bool(letters & {"a", "i"})
        self._upper = letters >= {"A", "B"} or letters >= {"I", "II"}
        self._roman = "h" not in letters
        self._numbered = any(map(_NUMBER.match, texts))

    def read(self, text: str) -> _Bullet | None:
        if found := _GLYPH.match(text) or _BULLET.match(text):
            level = {"second": 1, "third": 2}.get(found.lastgroup or "", 0)
        elif found := _NUMBER.match(text):
            level = found["number"].count(".")
        elif (found := _LETTER.match(text)) and (self._lower if found["letter"].islower() else self._upper):
            roman = self._roman and not found["letter"].strip("ivx")
            level = 1 + roman if self._numbered and found["letter"].islower() else 0
        else:
            return None
        return _Bullet(level, text[found.end() :])


def _nest(blocks: list[_Block], deepest: int) -> Paste:
    paste = Paste()
    above: list[tuple[_Block, PastedItem]] = []
    for block in blocks:
        if block.kind == "code block" and above:
            above[0][1].notes += block.texts
            continue
        if block.kind not in ("text", "item", "row"):
            paste.skipped.append((block.kind, "\n".join(block.texts)))
            above = []
            continue
        box = _BOX.match(block.texts[0])
        if not (texts := [*filter(None, [block.texts[0][box.end() if box else 0 :], *block.texts[1:]])]):
            continue
        while above and above[-1][0].indent >= block.indent:
            above.pop()
        if above and above[-1][0].kind == "item" and block.kind == "text" and not box:
            above[-1][1].notes += texts  # As in Markdown, it continues the item.
            continue
        if len(above) > deepest:
            raise Refusal(f"Line {block.line}: it is nested {len(above)} deep, and the limit is {deepest}.")
        item = PastedItem(texts[0], texts[1:], bool(box and box.lastgroup), block.line)
        (above[-1][1].below if above else paste.items).append(item)
        above.append((block, item))
    return paste


def _still_open(items: list[PastedItem], paste: Paste) -> Iterator[PastedItem]:
    """Skips ticked items. An open item below a ticked one is still work, and takes its place."""
    for item in items:
        if item.ticked:
            paste.skipped.append(("ticked item", " ".join([item.title, *item.notes])))
            yield from _still_open(item.below, paste)
        else:
            yield item


def todo_of(item: PastedItem, project: str, after: Iterable[str], who: str) -> Todo:
    fields = {"title": item.title, "notes": "\n".join(item.notes), "project": project, "after": tuple(after)}
    with _naming_line(item):
        todo = checked(Todo, fields)
    return with_subtasks(todo, item.below, None, who)


def with_subtasks(todo: Todo, items: Iterable[PastedItem], parent_id: str | None, who: str) -> Todo:
    for item in items:
        title = " ".join([item.title, *item.notes])  # A subtask has no notes.
        with _naming_line(item):
            todo = checklist.add_subtask(todo, title, parent_id, "user", who, item.ticked)
        todo = with_subtasks(todo, item.below, todo.subtasks[-1].id, who)
    return todo


@contextmanager
def _naming_line(item: PastedItem) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"Line {item.line}: {refusal}" if item.line else str(refusal)) from None
