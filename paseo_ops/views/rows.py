"""Rows as plain data. One component draws them all, and every string but `Block.html` is drawn as text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, Literal, Protocol, Self

from paseo_ops.views.markup.safe import Html

Tone = Literal["orange", "red", "green", "blue", "violet", "gray"]
PAGE = 100
"""Rows sent at first, and added by each "Show more"."""


@dataclass(frozen=True)
class Badge:
    label: str
    tone: Tone
    icon: str


@dataclass(frozen=True)
class Button:
    """A link, or a control's name with its target's ids. `Control.button` makes the latter."""

    label: str
    command: str = ""
    ids: tuple[str, ...] = ()
    href: str | None = None
    prominent: bool = False
    """Whether it is on the row, and not in its menu. The first such button is the main step, which Enter takes."""
    primary: bool = False
    """Whether it is filled with colour, as the step that someone is waiting for."""
    dangerous: bool = False
    """Whether it ends or removes something. A menu lists such buttons last and apart."""
    changes: bool = True
    key: str = ""
    bulk: str = ""
    """Its label on the bar of the marked rows, if it can be used for several at once."""

    @cached_property
    def plain(self) -> object:
        return _filled_fields(self)


@dataclass(frozen=True)
class Note:
    """Part of a row's second line. A row with a `select` cuts a long one short, since a click shows the rest."""

    text: str
    tone: Tone | None = None
    """Puts a coloured icon before it, for what the row's badge does not say. The text stays neutral."""
    code: bool = False
    for_viewers: str = ""
    """What viewers see in place of a text that can hold secrets."""
    quoted: bool = False
    """Whether the text is an agent's own words."""


@dataclass(frozen=True)
class Block:
    """A headed piece of text in an opened row."""

    heading: str
    text: str = ""
    at: datetime | None = None
    badge: Badge | None = None
    button: Button | None = None
    html: Html | None = None
    """Shown instead of the text."""


@dataclass(frozen=True)
class Row:
    """The title, badge and facts make its first line, and the notes its second."""

    id: str
    title: str
    badge: Badge | None = None
    facts: tuple[str, ...] = ()
    at: datetime | None = None
    """A time that the browser shows as an age, so that a row does not change as time passes."""
    at_label: str = ""
    running: bool = False
    """Whether `at` is the start of work that still goes on, and is shown as the time elapsed."""
    figure: str = ""
    notes: tuple[Note, ...] = ()
    buttons: tuple[Button, ...] = ()
    blocks: tuple[Block, ...] = ()
    select: Button | None = None
    """What a click on the title does."""
    opened: bool = False
    tick: Button | None = None
    ticked: bool = False
    fold: Button | None = None
    folded: bool = False
    rails: str = ""
    """The tree lines, one character a level: `|` passes by, `+` branches, `L` ends, and a space is blank."""
    style: Literal["", "heading", "group", "dim", "highlight"] = ""
    """A heading is a row that sums up those below it. A group only names them, and the keys pass over it."""

    def __hash__(self) -> int:
        """Hashes only the fields that change most. Hashing them all would cost as much as encoding them."""
        return hash((self.id, self.title, self.facts, self.at, self.figure))

    # All tabs share a row, so these are computed once and not once for each tab.
    @cached_property
    def json(self) -> str:
        return _row_json(self)

    @cached_property
    def for_viewers(self) -> "Row":
        """The row without buttons that change anything, or command lines, which can hold secrets."""
        return replace(
            self,
            notes=tuple(Note(note.for_viewers, note.tone) if note.for_viewers else note for note in self.notes),
            buttons=_read_only(self.buttons),
            blocks=tuple(replace(it, button=None) if it.button and it.button.changes else it for it in self.blocks),
            tick=self.tick and replace(self.tick, command=""),
        )


@dataclass(frozen=True)
class Tile:
    """A figure above a list. With a `select` it is a count that filters the list, and is drawn small."""

    label: str
    value: str
    hint: str = ""
    badge: Badge | None = None
    select: Button | None = None
    pressed: bool = False


@dataclass(frozen=True)
class Notice:
    """A coloured box of text, with the buttons that deal with it."""

    text: str
    tone: Tone = "gray"
    heading: str = ""
    buttons: tuple[Button, ...] = ()


@dataclass(frozen=True)
class Link:
    """A link to a page of this app."""

    label: str
    href: str
    icon: str


class Keyed(Protocol):
    """A row of any kind: its id within its list, and all of it as JSON."""

    @property
    def id(self) -> str: ...

    @property
    def json(self) -> str: ...


@dataclass(frozen=True)
class Content:
    """What a component draws. The feed sends each row when it changes, and the other fields together."""

    rows: Sequence[Keyed] = ()
    provisional: bool = False
    """Whether part of the content was skipped to save time, so that the feed builds it again at once."""

    def for_viewers(self) -> Self:
        """A copy without what only an operator may see or press."""
        return self


@dataclass(frozen=True)
class Board(Content):
    """What `board.js` draws, in this order but for the rows, which follow the tiles. An empty one takes no room."""

    rows: Sequence[Row] = ()
    title: str = ""
    """The page's main heading."""
    heading: str = ""
    count: int = 0
    """A count beside the heading."""
    buttons: tuple[Button, ...] = ()
    caption: str = ""
    notices: Sequence[Notice] = ()
    tiles: Sequence[Tile] = ()
    columns: tuple[str, ...] = ()
    """Headings for the rows' titles, notes, times and figures, which then stand side by side."""
    more: int = 0
    """How many rows are left for "Show more"."""
    empty: str = ""
    """The text to show when there are no rows."""
    links: Sequence[Link] = ()
    footnote: str = ""
    auto_press: Button | None = None
    """The browser presses it once, when the person is not in the middle of anything. It runs Streamlit, so it is for
    rare events that change a page's own widgets or its address."""

    def for_viewers(self) -> Self:
        return replace(
            self,
            rows=[row.for_viewers for row in self.rows],
            buttons=_read_only(self.buttons),
            notices=[replace(notice, buttons=_read_only(notice.buttons)) for notice in self.notices],
        )


def _read_only(buttons: Sequence[Button]) -> tuple[Button, ...]:
    return tuple(button for button in buttons if not button.changes)


def link(label: str, href: str | None, prominent: bool = False) -> tuple[Button, ...]:
    return (Button(label, href=href, prominent=prominent, changes=False),) if href else ()


def as_json(value: object) -> str:
    """Encodes a value for the browser. Empty fields are left out, and times become Unix seconds."""
    return json.dumps(value, default=_plain, separators=(",", ":"))


@lru_cache(maxsize=5 * PAGE)
def _row_json(row: Row) -> str:
    """A row's JSON. Cached, since a change leaves nearly all rows as they were."""
    return as_json(row)


def _plain(value: Any) -> object:
    if isinstance(value, Button):
        return value.plain
    return round(value.timestamp()) if isinstance(value, datetime) else _filled_fields(value)


def _filled_fields(value: Any) -> dict[str, object]:
    return {name: field for name in value.__dataclass_fields__ if (field := getattr(value, name))}
