"""Code as HTML."""

from paseo_ops.views.markup.colours import coloured_lines
from paseo_ops.views.markup.safe import Html


def code_block(code: str, language: str = "") -> Html:
    """Wrapped and never scrolled, so that no part of a command is out of sight."""
    return boxed(Html("\n".join(coloured_lines(code, language))))


def boxed(code: Html, style: str = "") -> Html:
    """`copy.js` works its button."""
    classes = f"code-block {style}".strip()
    return Html(f'<div class="{classes}"><button class="copy">Copy</button><pre><code>{code}</code></pre></div>')
