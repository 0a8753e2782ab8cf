"""Recognises a pasted text as CSV or as cells from a spreadsheet, and finds the column that holds the titles."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paseo_ops.errors import Refusal

HEADER_WITHIN = 6
"""How many rows are searched for a header. Exports often have a name or a date above theirs."""

_TITLE_COLUMNS = ("title", "summary", "task", "tasks", "task name", "todo", "todos", "to do", "to-do", "item", "name")
_OTHER_COLUMNS = "#|id|key|due|due date|date|deadline|notes?|description|details|status|owner|assignee|priority|project"
_COLUMN_NAME = re.compile("|".join([*_TITLE_COLUMNS, _OTHER_COLUMNS]))
_NO_TITLE = re.compile(r"[\W\d]*|\[?x\]?|true|false|[a-z]+-\d+", re.IGNORECASE)
"""Matches a cell that cannot be a title: a number, a date, a tick box or a ticket's key."""

csv.field_size_limit(1 << 20)  # More than any paste, so that a long cell is refused for its length alone.


class TableRow(NamedTuple):
    line: int
    """The line on which the row starts, from 1."""
    cells: list[str]
    misquoted: bool = False


@dataclass(frozen=True)
class Table:
    rows: Sequence[TableRow]
    header: TableRow | None = None
    above_header: Sequence[TableRow] = ()
    indents: bool = False
    """Whether empty cells at the start of a row make it a subtask, as tabs do in a list."""

    @property
    def title_column(self) -> int:
        """The column of titles: the one that the header names, or else the first that holds words."""
        if self.header and (named := _named_title_column(self.header)) is not None:
            return named
        worded = (at for row in self.rows for at, cell in enumerate(row.cells) if not _NO_TITLE.fullmatch(cell))
        return min(worded, default=0)

    @property
    def numbered(self) -> bool:
        """Whether the first column only counts the rows."""
        return self.title_column > 0 and all(row.cells[0] == str(at) for at, row in enumerate(self.rows, 1))


def delimited(lines: Sequence[str], is_list_item: Callable[[str], object]) -> Table | None:
    """The table that the lines are, if any. Titles hold commas too, so only a header makes a text CSV."""
    for delimiter in "\t,;":
        rows = list(_rows(lines, delimiter))
        for at, row in enumerate(rows[:HEADER_WITHIN]):
            if is_list_item(lines[row.line - 1]):
                break
            if _is_header(row, rows[at + 1 :], first=not at, typed=f"{delimiter} " in lines[row.line - 1]):
                if delimiter != "\t" and (bad := next((each for each in rows[at:] if each.misquoted), None)):
                    raise Refusal(
                        f"Line {bad.line}: a quoted cell does not end with its closing quotation mark. "
                        'In CSV, quote the whole cell, and write "" for a quotation mark inside it.'
                    )
                return Table(rows[at + 1 :], row, rows[:at], indents=delimiter == "\t")
    return _cells(lines, is_list_item)


def is_title_header(line: str) -> bool:
    return _name(line.strip().strip('"').removesuffix(":")) in _TITLE_COLUMNS


def _cells(lines: Sequence[str], is_list_item: Callable[[str], object]) -> Table | None:
    """One column below its header, or cells that were copied without theirs."""
    rows = list(_rows(lines, "\t"))
    starts = [lines[row.line - 1] for row in rows]
    if not rows or any(map(is_list_item, starts)):
        return None
    if is_title_header(starts[0]) and not any(start.startswith("  ") for start in starts):
        return Table(rows[1:], rows[0], indents=True)
    several_columns = any(sum(map(bool, row.cells)) > 1 for row in rows) and all("\t" in start for start in starts)
    several_lines = any("\n" in cell for row in rows for cell in row.cells)
    return Table(rows, indents=True) if several_columns or several_lines else None


def _rows(lines: Sequence[str], delimiter: str) -> Iterator[TableRow]:
    """The rows that are not empty."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    while (start := reader.line_num) < len(lines):
        try:
            rows = [TableRow(start + 1, next(reader))]
        except csv.Error:  # Spreadsheets copy a cell such as `"Save" is broken` without quoting it.
            rows = [TableRow(at + 1, lines[at].split(delimiter), True) for at in range(start, reader.line_num)]
        for row in rows:
            if any(cells := [cell.strip() for cell in row.cells]):
                yield row._replace(cells=cells)


def _is_header(row: TableRow, below: Sequence[TableRow], first: bool, typed: bool) -> bool:
    """Whether a row is a header. A todo like "Add id,title,status" names a title column too, so the rest must fit."""
    names = [cell for cell in row.cells if cell]
    if len(row.cells) < 2 or _named_title_column(row) is None or (len(names) < 2 and not first):
        return False
    if len(names) < 2:  # A single cell may be the sheet's name instead.
        return all(sum(map(bool, each.cells)) < 2 for each in below)
    unknown = [name for name in names if not _COLUMN_NAME.fullmatch(_name(name))]
    if first and not unknown:
        return True
    if all(" " not in name or name.istitle() for name in unknown):
        return any(len(each.cells) > 1 for each in below)
    return not typed and 2 * sum(len(each.cells) == len(row.cells) for each in below) > len(below)


def _named_title_column(header: TableRow) -> int | None:
    names = [_name(cell) for cell in header.cells]
    return next((names.index(name) for name in _TITLE_COLUMNS if name in names), None)


def _name(cell: str) -> str:
    return cell.strip("*_ ").replace("_", " ").casefold()
