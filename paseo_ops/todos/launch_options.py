"""The options that a person chose for a launch, and the launch that they make."""

from paseo_ops.errors import Refusal
from paseo_ops.storage.settings import Preset, Settings
from paseo_ops.todos import prompts
from paseo_ops.todos.model import Launch, Todo
from paseo_ops.validation import Record, checked
from paseo_ops.words import quoted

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
            raise Refusal(f"Pick a project for {quoted(todo.title)}, or type its directory.")
        return checked(Launch, dict(self) | {"directory": directory, "prompt": self.prompt(todo, settings)})


def queued_launch(todo: Todo, settings: Settings) -> Launch:
    """The launch of a queued todo: with the confirmed prompt, or with a rewritten one if the todo was edited since."""
    assert todo.queued
    launch = todo.queued.launch
    return launch.replace(prompt=LaunchOptions(**dict(launch)).prompt(todo, settings)) if todo.queued.edited else launch
