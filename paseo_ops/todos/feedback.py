"""What an agent is told when its work is sent back."""

from collections.abc import Sequence

from pydantic import BaseModel

from paseo_ops.words import shortened

LONGEST_QUOTE = 200
REPORT_AGAIN = "Then report again with the TODO lines as described."


class Comment(BaseModel):
    id: str = ""
    path: str = ""
    """Empty for the whole change."""
    line: int | None = None
    removed: bool = False
    """The line is one that was removed, so its number is the old file's."""
    quote: str = ""
    text: str

    @property
    def place(self) -> str:
        if not self.path:
            return "The whole change"
        return f"{self.path}:{self.line}{' (a removed line)' if self.removed else ''}" if self.line else self.path


def change_request(comments: Sequence[Comment], on_a_branch: bool, for_a_todo: bool) -> str:
    closing = ["Commit your work when you have finished."] * on_a_branch + [REPORT_AGAIN] * for_a_todo
    parts = ["I have reviewed your changes. Please address each of these comments.", *map(_paragraph, comments)]
    return "\n\n".join(filter(None, [*parts, " ".join(closing)]))


def conflict_request(branch: str, base: str, for_a_todo: bool) -> str:
    request = (
        f"Your branch {branch} conflicts with {base}. Merge the local branch {base} into yours, resolve the conflicts "
        f"so that the intent of both sides is kept, check the result and commit it. Do not change {base} itself."
    )
    return f"{request} {REPORT_AGAIN}" if for_a_todo else request


def _paragraph(comment: Comment) -> str:
    """The line is quoted too, since its number moves with the first edit above it."""
    quote = shortened(" ".join(comment.quote.split()), LONGEST_QUOTE)
    return "\n".join(filter(None, (comment.place, quote and f"> {quote}", comment.text.strip())))
