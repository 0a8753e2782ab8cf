"""Which lines of a Markdown message are the agent's own words, and not code, a quotation or HTML."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

MARKER_PREFIX = "TODO-"
"""A line that reports on a todo starts with this."""
MAX_STEPS = 100_000
"""The most Markdown parser steps for one turn. Ordinary text takes one or two a line, but some is quadratic."""
MAX_LINE_START = 4_000
"""What is kept of a line that is cut in two: more than any marker needs."""

_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_INDENTED = re.compile(rf"(?: {{4}}|\t)\s*[*_`]*{MARKER_PREFIX}")
_MAY_BE_MARKER = re.compile(rf"[-+*•\d.)\s_`]*{MARKER_PREFIX}")
_CONTAINER_PREFIX = re.compile(r"(?:[\s>]|[-+*](?=\s)|\d+[.)](?=\s)){0,200}")


class TooComplex(Exception):
    """Parsing the message would take more than MAX_STEPS."""


def _count_step(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A rule that matches nothing. The parser tries it first, for each block and each line that might end one."""
    state.env["steps"] += 1
    if state.env["steps"] > MAX_STEPS:
        raise TooComplex
    return False


_MARKDOWN = MarkdownIt("commonmark").disable(["inline", "reference"])
_MARKDOWN.block.ruler.before("table", "count_step", _count_step, {"alt": ["paragraph", "blockquote", "list"]})


def own_lines(message: str, spent: dict[str, int]) -> Iterator[str]:
    """The agent's own lines. `spent["steps"]` counts the parser's steps, so that several messages share the limit."""
    return _own(_LINE_BREAK.split(message), _MARKDOWN.parse(message, spent))


def without_start(message: str, kept: int) -> str:
    """The last `kept` characters of a message, written so that they and any text that follows read as in the whole.

    Before them come the marker lines of the part that goes, and the opening of each block that the cut falls in.
    """
    *gone, cut_line = _LINE_BREAK.split(message[:-kept])
    tokens, cut = _MARKDOWN.parse(message, {"steps": 0}), len(gone)
    markers = dict.fromkeys(line for line in _own(gone, tokens) if _MAY_BE_MARKER.match(line))
    openings = {}
    for token in tokens:
        if token.map and token.map[0] < cut < token.map[1]:
            line = gone[token.map[0]]
            prefix = line.removesuffix(_CONTAINER_PREFIX.sub("", line, count=1))
            openings[token.map[0]] = line[:MAX_LINE_START] if token.type in ("fence", "html_block") else f"{prefix}…"
    start = "\n\n".join([*markers, "…", *(openings.values() or [""])]).removesuffix("\n")
    return f"{start}\n{cut_line[:MAX_LINE_START]}{message[-kept:]}"


def _own(lines: list[str], tokens: list[Token]) -> Iterator[str]:
    excluded: set[int] = set()
    for token in tokens:
        if token.map and token.type in ("fence", "code_block", "blockquote_open", "html_block"):
            excluded.update(range(*token.map))
    # With no blank line before it, indented code is part of the paragraph to Markdown, but not to its writer.
    return (line.strip() for number, line in enumerate(lines) if number not in excluded and not _INDENTED.match(line))
