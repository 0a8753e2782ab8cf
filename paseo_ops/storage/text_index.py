"""How text is split into words for SQLite's FTS5, on the way into the index and in a query."""

import json
import re
import unicodedata

_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Myanmar and Khmer.
    "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"  # Chinese, Japanese and Korean.
    "\ufe0f\U0001f000-\U0001faff]"  # Emoji, which FTS5 would join to the word beside them.
)
"""In these scripts no space ends a word, so each character is indexed alone, and a word is searched as a phrase."""
MIN_PREFIX = 3


def indexed_text(prompt: str, error: str | None, last_message: str, messages: str | None) -> str:
    """The SQL function for a row of `turn_texts`.

    The index holds no copy of the text, and needs the same words again to delete a row. So a change here needs a
    migration that rebuilds the index.
    """
    replies = json.loads(messages or "[]") or [last_message]
    return _spaced("\n".join([prompt, error or "", *replies]))


def match_expression(typed: str) -> str:
    """An FTS5 query for every typed word. Each is quoted, so nothing typed is syntax, and a path becomes a phrase."""
    phrases = []
    for word in typed.replace("\0", " ").split():
        # A shorter prefix begins so many words that merging their lists would be slow.
        is_prefix = re.search(rf"[^\W_]{{{MIN_PREFIX}}}$", spaced := _spaced(word))
        phrases.append('"{}"{}'.format(spaced.replace('"', '""'), "*" if is_prefix else ""))
    return " ".join(phrases) or '""'


def _spaced(text: str) -> str:
    if text.isascii():
        return text
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFC", text.encode(errors="replace").decode()))
