"""What an agent is told: about its todo, and when its work is sent back."""

import hashlib
import re
from collections.abc import Sequence

from paseo_ops.storage.settings import Settings
from paseo_ops.todos import checklist, jira
from paseo_ops.todos.model import Todo
from paseo_ops.turns.model import CHECK_OPENING, MAX_PROMPT, REVIEW_OPENING, without_quoted_code
from paseo_ops.validation import Record
from paseo_ops.words import listed, shortened

MAX_MESSAGE = 200_000
TOO_LONG = f"A prompt can have at most {MAX_MESSAGE:,} characters. Shorten the notes or the subtasks."
PLACEHOLDERS = ("title", "notes", "due", "jira", "jiraReview")
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_TASK = "Task: {{title}}\n{{due}}\n\n{{notes}}\n\n{{jira}}\n\n"
BUILT_IN = {
    "briefing_template": _TASK + "Do not start yet, and change nothing. Read what this task depends on. Then reply "
    "with how you understand it, what you plan to do, and any questions. Wait for my go-ahead.",
    "start_template": _TASK + "Carry this task out now. Before you report, check your work against the "
    "task{{jiraReview}}.",
    "review_template": "Review your delivery of this task: {{title}}\n\n{{notes}}\n\nCheck what you did against the "
    "task{{jiraReview}}, point by point. Mend any gap that you find, then report again.",
}
# No line of the protocol is a marker, so an agent that repeats it reports nothing.
PROTOCOL = """\
A program tracks this task by lines in your replies. Write each on a line of its own, not indented, and outside code \
blocks and quotations.

- To add a subtask: `TODO-SUBTASK: <title>`
- To add one below another: `TODO-SUBTASK: <parent> > <title>`
- To tick a subtask that you have finished: `TODO-SUBTASK-DONE: <title>`
- To end your last message, when the whole task is finished and checked: `TODO-STATUS: DONE`
- To end your last message, when you cannot go on without me: `TODO-STATUS: BLOCKED: <reason>`

Give no status while you are only asking a question or describing a plan."""
COMMIT = "You have a git worktree of your own. Commit your work on its branch before you report that it is done."
GO_AHEAD = "Go ahead with the task now, and report with the TODO lines as described."
KEEP_PLANNING = "We are still planning, so do not start yet, and change nothing. Reply, then wait for my go-ahead."
REMINDER = (
    "Your turn ended with no status, and nobody is here to answer. If work is left, carry on with it. Then end your "
    "last message with the TODO-STATUS line as described: DONE, or BLOCKED with the reason."
)
CONTINUE = (
    "Your last turn was interrupted. Check what is already done, carry on with the task from there, and report with "
    "the TODO lines as described."
)
RECAP = "We are picking this task up again. Recap what is done and what is left, then wait for my reply."
MAX_QUOTE = 200
REPORT_AGAIN = "Then report again with the TODO lines as described."


def render(template_name: str, todo: Todo, settings: Settings, extra: str = "") -> str:
    """Placeholders are filled in one pass, so that one inside a title or notes stays as it is."""
    key = todo.jira_key(settings.jira_projects)
    ticket = " at ".join(filter(None, (key, jira.link(settings.jira_url, key))))
    values = {
        "title": todo.title,
        "notes": todo.notes,
        "due": f"Due: {todo.due}" if todo.due else "",
        "jira": f"First read the Jira ticket {ticket}: it is part of the task." if key else "",
        "jiraReview": f" and the Jira ticket {key}" if key else "",
    }
    template = getattr(settings, template_name) or BUILT_IN[template_name]
    paragraphs = (
        _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), paragraph).strip("\n")
        for paragraph in template.replace("\r\n", "\n").split("\n\n")
    )
    return "\n\n".join(filter(None, (*paragraphs, extra.strip(), _subtasks(todo), PROTOCOL)))


def unknown_placeholders(template: str) -> list[str]:
    return [match[0] for match in _PLACEHOLDER.finditer(template) if match[1] not in PLACEHOLDERS]


def go_ahead(answer: str) -> str:
    return f"{answer.strip()}\n\n{GO_AHEAD}".lstrip()


def keep_planning(text: str) -> str:
    return f"{text.strip()}\n\n{KEEP_PLANNING}"


def fingerprint(message: str) -> str:
    """A hash of the prompt as the journal will store it, for a turn that gets only this message."""
    return digest(without_quoted_code(message).strip()[:MAX_PROMPT])


def digest(prompt: str) -> str:
    return hashlib.sha256("".join(prompt.split()).encode()).hexdigest()[:16]


def _subtasks(todo: Todo) -> str:
    lines = [f"{'  ' * depth}- [{'x' if each.done else ' '}] {each.title}" for each, depth in checklist.outline(todo)]
    return "\n".join(["Subtasks, all of which must be ticked:", *lines]) if lines else ""


class Comment(Record):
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
    parts = [f"{REVIEW_OPENING} Please address each of these comments.", *map(_comment_text, comments)]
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


def _comment_text(comment: Comment) -> str:
    """One comment as text. It quotes the line, whose number moves with the first edit above it."""
    quote = shortened(" ".join(comment.quote.split()), MAX_QUOTE)
    return "\n".join(filter(None, (comment.place, quote and f"> {quote}", comment.text.strip())))
