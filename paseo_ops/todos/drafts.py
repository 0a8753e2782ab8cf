"""Makes todos and subtasks of a pasted outline, and a launch of the options that a person chose."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from paseo_ops.errors import Refusal
from paseo_ops.storage.settings import Preset, Settings
from paseo_ops.todos import checklist, prompts
from paseo_ops.todos.model import Launch, Record, Todo
from paseo_ops.todos.paste import PastedItem
from paseo_ops.todos.sequence import quoted
from paseo_ops.validation import checked

UNATTENDED = (
    "It starts at once, with no briefing. Without asking, the queue may then remind it once of a missing status, send "
    "back a failed check or uncommitted work twice, finish a launch that was cut off, and continue it once after a "
    "restart, once after an overloaded provider, and up to three times after a plan's limit resets. It never "
    "approves a request or merges. Your own message or Stop ends this for that run."
)
MODE_MAY_ASK = "This permission mode can stop to ask. The todo then keeps its slot and waits until someone answers."


class LaunchOptions(Record):
    preset: Preset
    mode: str | None = None
    worktree: bool = False
    briefing: bool = True
    unattended: bool = False
    extra: str = ""

    def prompt(self, todo: Todo, settings: Settings) -> str:
        extra = f"{self.extra.strip()}\n\n{prompts.COMMIT}" if self.worktree else self.extra
        return prompts.render("briefing_template" if self.briefing else "start_template", todo, settings, extra)

    def launch(self, todo: Todo, directory: str, settings: Settings) -> Launch:
        if not directory:
            raise Refusal(f"Pick a project for {quoted(todo)}, or type its directory.")
        return checked(Launch, dict(self) | {"directory": directory, "prompt": self.prompt(todo, settings)})


def todo_of(item: PastedItem, project: str, after: Iterable[str], who: str) -> Todo:
    fields = {"title": item.title, "notes": "\n".join(item.notes), "project": project, "after": tuple(after)}
    with _naming_line(item):
        todo = checked(Todo, fields)
    return with_subtasks(todo, item.below, None, who)


def with_subtasks(todo: Todo, items: Iterable[PastedItem], parent_id: str | None, who: str) -> Todo:
    for item in items:
        title = " ".join([item.title, *item.notes])  # A subtask has no notes.
        with _naming_line(item):
            todo = checklist.add_subtask(todo, title, parent_id, "user", who, item.ticked)
        todo = with_subtasks(todo, item.below, todo.subtasks[-1].id, who)
    return todo


def queued_launch(todo: Todo, settings: Settings) -> Launch:
    """The launch of a queued todo: with the confirmed prompt, or with a rewritten one if the todo was edited since."""
    assert todo.queued
    launch = todo.queued.launch
    return launch.replace(prompt=LaunchOptions(**dict(launch)).prompt(todo, settings)) if todo.queued.edited else launch


@contextmanager
def _naming_line(item: PastedItem) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"Line {item.line}: {refusal}" if item.line else str(refusal)) from None
