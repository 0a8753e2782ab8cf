"""The one path from an agent's Markdown to HTML: no raw HTML, no images, and only http and https links."""

import html
import time
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from paseo_ops.views.markup.addresses import URL, keep_as_written
from paseo_ops.views.markup.code import code_block
from paseo_ops.views.markup.safe import CUT_CHARACTERS, Html, as_typed, beginning
from paseo_ops.words import counted, shortened

# A text past any of these limits is shown as typed.
MAX_LENGTH = 200_000
MAX_DEPTH = 24
MAX_TOKENS = 60_000
BASE_SECONDS, SECONDS_A_CHARACTER = 0.25, 10e-6  # CPU time. Some input takes the parser quadratic time.

COLOURING_SECONDS = 1.5
"""The time budget for syntax colours in one text. Past it, the remaining code blocks are plain."""

_TAGS = (
    "a blockquote br button code div em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul"
)
_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes={"a": {"href"}, "ol": {"start"}}
    | {tag: {"class"} for tag in ("button", "div", "span")}
    | {tag: {"style"} for tag in ("td", "th")},
    filter_style_properties={"text-align"},
    url_schemes={"http", "https"},
    set_tag_attribute_values={"a": {"target": "_blank"}},
)
FIRST_LINES = 3
FIRST_CHARACTERS = 1_500
"""How many characters of a reply are parsed for its first lines, which bounds the work."""

_PLAIN_PARSER = MarkdownIt("commonmark", {"html": False}).enable("strikethrough").use(keep_as_written)


class _TooCostly(Exception):
    pass


def rendered(text: str) -> Html:
    """The whole text as sanitized HTML. A caller cuts a text that may be huge first."""
    return _render_cached(text) if len(text) <= CUT_CHARACTERS else _render(text)


def excerpt(text: str) -> Html:
    """The rendered start of a text, with a note that the agent's page has the rest."""
    shown = beginning(text)
    if not (rest := len(text.rstrip()) - len(shown.rstrip())):
        return rendered(shown)
    note = f"{counted(rest, 'more character')} can be read on the agent’s page."
    return Html(f'{rendered(shown)}<p class="soft">{note}</p>')


def _render(text: str) -> Html:
    if len(text) > MAX_LENGTH:
        return as_typed(text)
    parser, env = _parser(), {"parse_by": time.thread_time() + BASE_SECONDS + SECONDS_A_CHARACTER * len(text)}
    try:
        tokens = parser.parse(text, env)
    except _TooCostly:
        return as_typed(text)
    if any(child.level > MAX_DEPTH for token in tokens for child in token.children or ()):
        return as_typed(text)
    env["colour_by"] = time.monotonic() + COLOURING_SECONDS
    return Html(_CLEANER.clean(parser.renderer.render(tokens, parser.options, env)))


_render_cached = lru_cache(maxsize=256)(_render)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"breaks": True}).use(keep_as_written)
    # An image becomes a link. Link definitions stay text: they would be invisible, and can be repeated without bound.
    parser.disable(["image", "reference"])
    parser.validateLink = lambda url: url.lower().startswith(("http://", "https://"))  # type: ignore[method-assign]
    # Each `alt` is a rule that scans ahead line by line, and then asks this one too.
    parser.block.ruler.before("table", "bound", _check_limits, {"alt": ["paragraph", "blockquote", "list"]})
    parser.inline.ruler.before("text", "bound", _check_limits)
    parser.add_render_rule("fence", _code)
    parser.add_render_rule("code_block", _code)
    parser.add_render_rule("text", _text)
    parser.add_render_rule("link_open", _link)
    parser.add_render_rule("link_close", _link)
    parser.render("a", {"parse_by": float("inf")})  # Its rules are compiled at first use, which is not thread-safe.
    return parser


def _check_limits(state: StateBlock | StateInline, *_: object) -> bool:
    """A parser rule that runs before every other. It matches nothing, and raises once a limit is passed."""
    if state.level > MAX_DEPTH or len(state.tokens) > MAX_TOKENS or time.thread_time() > state.env["parse_by"]:
        raise _TooCostly
    return False


def _code(renderer: Any, tokens: Sequence[Token], place: int, options: Any, env: dict[str, Any]) -> str:
    language = tokens[place].info.strip().partition(" ")[0] if time.monotonic() < env["colour_by"] else ""
    return code_block(tokens[place].content.removesuffix("\n"), language)


def _link(renderer: Any, tokens: Sequence[Token], place: int, options: Any, env: dict[str, Any]) -> str:
    env["in_link"] = opens = tokens[place].nesting > 0
    return f'<a href="{html.escape(str(tokens[place].attrs["href"]))}">' if opens else "</a>"


def _text(renderer: Any, tokens: Sequence[Token], place: int, options: Any, env: dict[str, Any]) -> str:
    """Renders text with its bare URLs as links, since agents write most that way."""
    text = tokens[place].content
    parts = map(html.escape, [text] if env.get("in_link") else URL.split(text))
    return "".join(f'<a href="{part}">{part}</a>' if odd % 2 else part for odd, part in enumerate(parts))


@lru_cache(maxsize=512)
def first_lines(markdown: str) -> str:
    """The first lines of a reply as plain text, for a row."""
    lines = filter(None, (line.strip() for text in _texts(markdown[:FIRST_CHARACTERS]) for line in text.splitlines()))
    return shortened("\n".join(islice(lines, FIRST_LINES)), 400)


def _texts(markdown: str) -> Iterator[str]:
    bullet = ""
    for token in _PLAIN_PARSER.parse(markdown):
        if token.type == "list_item_open":
            bullet = f"{token.info}. " if token.info else "• "
        elif token.children:
            yield bullet + "".join("\n" if part.type.endswith("break") else part.content for part in token.children)
            bullet = ""
        else:
            yield token.content
