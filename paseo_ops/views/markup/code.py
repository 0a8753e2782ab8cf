"""Code as HTML. Syntax colours come from a child process, started on first use. If it fails, code is plain."""

import atexit
import json
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from paseo_ops.views.markup.safe import Html, escaped

MAX_CODE = 60_000
COOLDOWN_SECONDS = 600
"""How long a language goes without colours once its lexer has hung."""

Piece = tuple[str, str]


class Lexers:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._pipes = threading.Lock()
        self._hung_at: dict[str, float] = {}
        atexit.register(self._end)

    def pieces(self, language: str, code: str) -> list[Piece]:
        """The code as (CSS class, text) pieces. Empty if the language is unknown, or its lexer failed."""
        with self._pipes:
            if time.monotonic() < self._hung_at.get(language, -COOLDOWN_SECONDS) + COOLDOWN_SECONDS:
                return []
            try:
                return self._ask(language, code)
            except (OSError, ValueError):
                self._hung_at[language] = time.monotonic()
                self._end()
                return []

    def _ask(self, language: str, code: str) -> list[Piece]:
        if not self._process or self._process.poll() is not None:
            self._end()
            command = (sys.executable, "-P", str(Path(__file__).with_name("lexer_process.py")))
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(f"{json.dumps([language, code])}\n".encode())
        self._process.stdin.flush()
        found: list[Piece] = json.loads(self._process.stdout.readline())
        return found

    def _end(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


_lexers = Lexers()


def coloured_lines(code: str, language: str) -> Sequence[Html]:
    """`language` is a name such as "python", or a file's name. No tag stays open from one line to the next."""
    return _coloured(code, language) if language and len(code) <= MAX_CODE else _plain(code)


def _plain(code: str) -> Sequence[Html]:
    return [Html(line) for line in escaped(code).split("\n")]


@lru_cache(maxsize=64)  # A reply that is still being written is rendered again and again.
def _coloured(code: str, language: str) -> Sequence[Html]:
    pieces = _lexers.pieces(language, f"{code}\n")
    if "".join(text for _, text in pieces) != f"{code}\n":  # A lexer may drop or change characters.
        return _plain(code)
    whole = "".join("\n".join(_span(name, line) for line in _plain(text)) for name, text in pieces)
    return [Html(line) for line in whole.split("\n")[:-1]]


def _span(name: str, line: Html) -> str:
    return f'<span class="{name}">{line}</span>' if name and line else line


def code_block(code: str, language: str = "") -> Html:
    """A code block. It wraps and never scrolls, so that no part of a command is out of sight."""
    return boxed(Html("\n".join(coloured_lines(code, language))))


def boxed(code: Html, style: str = "") -> Html:
    """Puts code in a box with a Copy button, which `shell.js` handles."""
    classes = f"code-block {style}".strip()
    return Html(f'<div class="{classes}"><button class="copy">Copy</button><pre><code>{code}</code></pre></div>')
