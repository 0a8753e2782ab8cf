"""Drawing text that came from an agent or a person. Most labels in Streamlit are Markdown, so none gets it raw."""

import html
import re
import string

import streamlit as st

from paseo_ops.views.markup.code import boxed
from paseo_ops.views.markup.safe import Html
from paseo_ops.views.rows import Tone
from paseo_ops.words import escape_controls

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_HARMLESS = re.compile(r"[.,;!?](?= |$)|'")
"""Punctuation that needs no zero-width space before it. Such a space would let a line break there."""


def escape_markdown(text: str) -> str:
    """Escapes text for labels and toasts. A backslash alone would still link URLs and turn `->` into an arrow."""
    return _PUNCTUATION.sub(_escaped, " ".join(text.split()))


def _escaped(match: re.Match[str]) -> str:
    gap = "" if _HARMLESS.match(match.string, match.start()) else "\N{ZERO WIDTH SPACE}"
    return f"{gap}\\{match[0]}"


def callout(text: str, tone: Tone = "gray", heading: str = "") -> None:
    """Like `st.warning`, but what is copied out of it is exactly the text."""
    title = f"<strong>{html.escape(heading)}</strong> " if heading else ""
    role = "alert" if tone == "red" else "note"
    st.html(f'<p class="ops-callout {tone}" role="{role}">{title}{html.escape(text)}</p>')


def aside(text: str) -> None:
    """A caption like `st.caption`, with the text not read as Markdown."""
    st.html(f'<p class="ops-aside">{html.escape(text)}</p>')


def download(label: str, route: str) -> None:
    """A download link. `st.download_button` serves a file that any rerun may delete before the browser fetches it."""
    link = f'<a class="ops-download" role="button" href="{html.escape(route)}" download>{html.escape(label)}</a>'
    st.html(link, width="content")


def verbatim(text: str) -> None:
    """Shows text in full, wrapped and never scrolled, so that no part of a command is out of sight of its button."""
    _code(escape_controls(text))


def scrolling(text: str) -> None:
    _code(text, "scrolling")


def _code(text: str, style: str = "") -> None:
    """A plain code block. `st.code` loads a highlighter, which takes as long as the rest of the page."""
    kept = html.escape(text).replace("\n", "&#10;")  # `st.html` empties a line of spaces.
    st.html(boxed(Html(kept), style))
