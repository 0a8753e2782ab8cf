"""What an agent is told when its work is sent back."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from paseo_ops.turns.model import CHECK_OPENING, REVIEW_OPENING
from paseo_ops.words import listed, shortened

LONGEST_QUOTE = 200
REPORT_AGAIN = "Then report again with the TODO lines as described."


class Comment(BaseModel):
    id: str = ""
    path: str = ""
    """The file commented on. Empty for a comment on the whole change."""
    line: int | None = None
    removed: bool = False
    """Whether the line was removed, in which case its number is the old file's."""
    quote: str = ""
    text: str

    @property
    def place(self) -> str:
        if not self.path:
            return "The whole change"
        return f"{self.path}:{self.line}{' (a removed line)' if self.removed else ''}" if self.line else self.path


def change_request(comments: Sequence[Comment], on_a_branch: bool, for_a_todo: bool) -> str:
    closing = ["Commit your work when you have finished."] * on_a_branch + [REPORT_AGAIN] * for_a_todo
    parts = [f"{REVIEW_OPENING} Please address each of these comments.", *map(_paragraph, comments)]
    return "\n\n".join(filter(None, [*parts, " ".join(closing)]))


def conflict_request(branch: str, base: str, files: Sequence[str], for_a_todo: bool) -> str:
    request = (
        f"Your branch {branch} conflicts with {base} in {listed(files, 20)}. Merge {base} into yours, resolve the "
        f"conflicts so that the intent of both sides is kept, check the result and commit it. "
        f"Do not change {base} itself."
    )
    return f"{request} {REPORT_AGAIN}" if for_a_todo else request


def check_failure(command: str, ending: str, output: str, merged_with: str = "") -> str:
    """`merged_with` is the base, if the check failed only on the merged result."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", output + command))])
    where = f"once it is merged with {merged_with}. Merge {merged_with} into it" if merged_with else "as it is"
    return (
        f"{CHECK_OPENING} {where}. The check is:\n\n{fence}\n{command}\n{fence}\n\n"
        f"It ended so: {ending}. Its output ends with this:\n\n{fence}\n{output}\n{fence}\n\n"
        f"Fix the cause without weakening the check, and commit. {REPORT_AGAIN}"
    )


def commit_request(obstacle: str) -> str:
    return (
        f"Your work cannot be merged yet. {obstacle} Leave all of your work committed on your branch, with nothing "
        f"else in the worktree that git does not ignore. {REPORT_AGAIN}"
    )


def _paragraph(comment: Comment) -> str:
    """One comment as text. It quotes the line, whose number moves with the first edit above it."""
    quote = shortened(" ".join(comment.quote.split()), LONGEST_QUOTE)
    return "\n".join(filter(None, (comment.place, quote and f"> {quote}", comment.text.strip())))
