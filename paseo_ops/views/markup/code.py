"""Code as HTML."""

from paseo_ops.views.markup.colours import coloured_lines
from paseo_ops.views.markup.safe import Html


def code_block(code: str, language: str = "") -> Html:
    """Wrapped and never scrolled, so that no part of a command is out of sight. `copy.js` works its button."""
    lines = "\n".join(coloured_lines(code, language))
    return Html(f'<div class="code-block"><button class="copy">Copy</button><pre><code>{lines}</code></pre></div>')
