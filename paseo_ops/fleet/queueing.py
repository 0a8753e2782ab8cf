"""Which queued todo starts next, and why the others do not."""

from paseo_ops.fleet import predecessors, progress
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.todos.drafts import queued_launch
from paseo_ops.todos.model import Todo
from paseo_ops.todos.prompts import MAX_MESSAGE, TOO_LONG
from paseo_ops.turns.model import Cause, Turn

TROUBLES: dict[Cause | None, str] = {
    Cause.LIMIT: "has reached a limit",
    Cause.NO_CREDIT: "has no credit",
    Cause.BAD_KEY: "was refused its key",
    Cause.OTHER: "keeps refusing launches",
}


def passed_over(fleet: Fleet, todo: Todo) -> str | None:
    """Why this one keeps its place and lets others pass."""
    if progress.is_under_way(fleet, todo):
        return "Its earlier agent has taken up work again."
    if fault := prompt_fault(fleet, todo):
        return fault
    if outage := outage_of(fleet, todo):
        return f"Held: {outage.provider} {TROUBLES[outage.cause]}."
    if hold := predecessors.hold(fleet, todo):
        return hold
    return None if not todo.queued or todo.queued.launch.worktree else progress.directory_hold(fleet, todo.directory)


def prompt_fault(fleet: Fleet, todo: Todo) -> str | None:
    if not (todo.queued and todo.queued.edited):
        return None
    if todo.queued.unconfirmed:
        return "Held: it was changed in Google Tasks, or before an upgrade. Confirm the change to let it start."
    return f"Held. {TOO_LONG}" if len(queued_launch(todo, fleet.settings).prompt) > MAX_MESSAGE else None


def outage_of(fleet: Fleet, todo: Todo) -> Turn | None:
    return outages(fleet).get(todo.queued.launch.preset.provider) if todo.queued else None


@derived
def queue_head(fleet: Fleet) -> Todo | None:
    return next((todo for todo in progress.queue(fleet) if not passed_over(fleet, todo)), None)
