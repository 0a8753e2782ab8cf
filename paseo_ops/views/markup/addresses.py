"""Web addresses and file paths in Markdown, which agents write bare and which must stay exactly as written."""

import re
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

# Any script's letters, but not its punctuation, nor arrows or emoji.
_URL_CHARACTER = (
    r"""[^\s<>"`\\()\[\]{}«»\u2014-\u206f\u2190-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a-\uff20\U0001f000-\U0001faff]"""
)
_BRACKETED = "|".join(rf"\{left}{_URL_CHARACTER}{{0,200}}\{right}" for left, right in ("()", "[]", "{}"))
_AFTER_URL = r"\*\*|~~|'s\b|[,;]https?://"
URL = re.compile(rf"(https?://(?:(?!{_AFTER_URL}){_URL_CHARACTER}|{_BRACKETED})+(?<!['.,;:!?*|\u2013]))")
"""A bare URL. Brackets belong to it only in pairs, and punctuation only if more of it follows."""

_LITERAL = re.compile(
    rf"""
    {URL.pattern}(?<![_~.,;:!?])                                          # Up to any emphasis around it.
    | (?:\b[A-Za-z]:|\\\\\w+|(?<=[\w.%])\\[^\W_][\w.-]*)(?:\\[\w.*-]+)+   # C:\Users\.git
    | (?<![^\W_])__[a-z][a-z0-9_]{{0,40}}?__(?![^\W_])                    # __init__
    | (?<=[/.])_+(?=[^\W_]) | (?<=[^\W_])_+(?=/|\.\w)                     # docs/_build, old_/new_.py
    | (?<=/)\*\*(?=/) | \*\*(?=/\*(?!\*)) | (?<![^\s(])[\w./-]+/\*\*(?=,) # src/**/a, **/*.js, src/**,
    | (?<=/)\*(?!\*(?!\*)) | (?<!\*)\*(?=\.\w) | (?<=[\w-])\*(?=/)        # src/*, *.py, lib*/a
    """,
    re.VERBOSE,
)


def keep_as_written(parser: MarkdownIt) -> None:
    """A markdown-it plugin that keeps URLs and paths from being read as emphasis, escapes or entities."""
    parser.inline.ruler.after("text", "literal", _literal)


def _literal(state: StateInline, silent: bool) -> bool:
    if state.pos not in _literal_places(state.src):
        return False
    if not silent:
        state.pending += state.src[state.pos]
    state.pos += 1
    return True


@lru_cache(maxsize=16)
def _literal_places(text: str) -> frozenset[int]:
    spans = (range(*found.span()) for found in _LITERAL.finditer(text))
    return frozenset(place for span in spans for place in span if text[place] in "_*&\\")
