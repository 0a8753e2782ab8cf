"""Printing what agents and people wrote. A control character in it could rewrite the screen or the clipboard."""

import json
from collections.abc import Sequence

import click

from paseo_ops.words import escape_controls


def say(text: str, err: bool = False) -> None:
    click.echo(escape_controls(text), err=err)


def say_json(document: object) -> None:
    # With only ASCII allowed, every control character is written as an escape.
    click.echo(json.dumps(document, indent=2))


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """One line a row, so that text cannot pass for a row of its own. The last column is not padded."""
    cells = [[escape_controls(" ".join(cell.split())) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width).rstrip())
