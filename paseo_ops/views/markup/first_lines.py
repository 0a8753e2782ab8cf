"""The first lines of a reply as plain text, for a row."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from markdown_it import MarkdownIt

from paseo_ops.views.markup.addresses import keep_as_written
from paseo_ops.words import shortened

LINES = 3
SPAN = 1_500
"""How many characters of a reply are parsed, which bounds the work."""

_parser = MarkdownIt("commonmark", {"html": False}).enable("strikethrough").use(keep_as_written)


@lru_cache(maxsize=512)
def first_lines(markdown: str) -> str:
    lines = (stripped for text in _texts(markdown[:SPAN]) for line in text.splitlines() if (stripped := line.strip()))
    return shortened("\n".join(islice(lines, LINES)), 400)


def _texts(markdown: str) -> Iterator[str]:
    bullet = ""
    for token in _parser.parse(markdown):
        if token.type == "list_item_open":
            bullet = f"{token.info}. " if token.info else "• "
        elif token.children:
            yield bullet + "".join("\n" if part.type.endswith("break") else part.content for part in token.children)
            bullet = ""
        else:
            yield token.content
