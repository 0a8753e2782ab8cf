"""A request or a tool call as a few captioned pieces of code, prose and diff."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from paseo_ops.views.markup import markdown
from paseo_ops.views.markup.code import code_block
from paseo_ops.views.markup.diff import MAX_ROWS, changed_lines, diff_html, patch_lines
from paseo_ops.views.markup.safe import Html, as_typed, beginning, escaped
from paseo_ops.words import counted, escape_controls


@dataclass(frozen=True)
class Section:
    kind: Literal["heading", "text", "markdown", "code", "patch", "edit"]
    text: str
    caption: str = ""
    language: str = ""
    """A language's name or a file's."""
    before: str = ""
    """What an edit replaces with its text."""


class Rendered(NamedTuple):
    html: Html
    left_out: int = 0
    """The number of characters that were cut."""


def shown(sections: Sequence[Section], whole: bool = False) -> Rendered:
    """Renders sections, cutting each huge text unless `whole`. Invisible characters are spelled out everywhere."""
    parts, left_out = [], 0
    for section in sections:
        texts = (section.caption, section.text, section.before)
        caption, text, before = kept = texts if whole else tuple(map(beginning, texts))
        left_out += sum(map(len, texts)) - sum(map(len, kept))
        parts.append(f'<p class="caption">{escaped(caption)}</p>' if caption else "")
        parts.append(_body(section, text, before))
    return Rendered(Html("".join(parts)), left_out)


def rest_label(left_out: int) -> str:
    return f"Show the other {counted(left_out, 'character')}"


def _body(section: Section, text: str, before: str) -> str:
    match section.kind:
        case "heading":
            return f"<h3>{escaped(text)}</h3>"
        case "text":
            return as_typed(escape_controls(text)) if text else ""
        case "markdown":
            # Escape after rendering, which decodes entities such as &#8238;.
            return escape_controls(markdown.rendered(text))
        case "patch" if text.count("\n") < MAX_ROWS:
            return diff_html(patch_lines(text), section.language)
        case "edit":
            return diff_html(changed_lines(before, text), section.language)
    return code_block(text.removesuffix("\n"), section.language)
