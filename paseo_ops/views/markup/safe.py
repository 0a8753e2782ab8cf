"""What may be put in a page as HTML, and how much of a text is shown at first."""

import html
from typing import NewType

from paseo_ops.words import escape_controls

Html = NewType("Html", str)
"""Trusted HTML, made only of this project's own tags and of escaped text."""

CUT_CHARACTERS = 20_000
CUT_LINES = 400


def escaped(text: str) -> Html:
    """Text escaped for HTML, with its invisible and control characters spelled out."""
    return Html(html.escape(escape_controls(text)))


def beginning(text: str) -> str:
    """All of an ordinary text, and the first part of a huge one."""
    return "\n".join(text[:CUT_CHARACTERS].split("\n", CUT_LINES)[:CUT_LINES])


def as_typed(text: str) -> Html:
    """Text as HTML that keeps its line breaks, with nothing read as Markdown."""
    return Html(f'<div class="as-typed">{html.escape(text)}</div>')
