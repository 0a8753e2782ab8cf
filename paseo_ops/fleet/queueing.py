"""Which queued todo starts next, and why the others do not."""

from paseo_ops.fleet import progress
from paseo_ops.fleet.deliveries import check_is_due
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.todos import sequence
from paseo_ops.todos.launch_options import queued_launch
from paseo_ops.todos.model import RunStatus, Todo
from paseo_ops.todos.prompts import MAX_MESSAGE, TOO_LONG
from paseo_ops.todos.sequence import quoted
from paseo_ops.turns.model import Cause, Turn

_STUCK = {
    RunStatus.BLOCKED: "is blocked",
    RunStatus.FAILED: "failed",
    RunStatus.NOT_PASSED: "has not passed its check",
    RunStatus.STOPPED: "was stopped",
    RunStatus.ARCHIVED: "was archived",
}


def awaited(fleet: Fleet, todo: Todo) -> list[str]:
    """Names each unfinished todo that this one comes after, with the reason if it will not finish by itself."""
    found = []
    for other in map(fleet.todos.get, todo.after):
        if other is None:
            found.append("a todo that was deleted for good")
        elif not other.done or progress.is_under_way(fleet, other) or (other.run and check_is_due(fleet, other.run)):
            found.append(quoted(other) + (f", which {trouble}" if (trouble := _trouble(fleet, other)) else ""))
    return found


def _trouble(fleet: Fleet, todo: Todo) -> str:
    if todo.deleted_at:
        return "was deleted"
    if todo.queued or progress.is_under_way(fleet, todo):
        return "is still being worked on" if todo.done else ""
    if todo.run and progress.effective_status(fleet, todo.run).status == RunStatus.QUEUED:
        return ""
    if not todo.run:
        return "is not queued"
    if check_is_due(fleet, todo.run):
        return "is being checked"
    return _STUCK.get(progress.effective_status(fleet, todo.run).status, "waits for you")


def _waits_for_others(fleet: Fleet, todo: Todo) -> str | None:
    """Which earlier todos, or their branches, a queued todo waits for."""
    if names := awaited(fleet, todo):
        return f"Waits for {' and '.join(names)}."
    launch = todo.queued and todo.queued.launch
    return sequence.start_of(fleet.todos, todo, launch.directory).hold if launch and launch.worktree else None


TROUBLES: dict[Cause | None, str] = {
    Cause.LIMIT: "has reached a limit",
    Cause.NO_CREDIT: "has no credit",
    Cause.BAD_KEY: "was refused its key",
    Cause.OTHER: "keeps refusing launches",
}


def passed_over(fleet: Fleet, todo: Todo) -> str | None:
    """Why the queue skips this todo for now. The todo keeps its place."""
    if progress.is_under_way(fleet, todo):
        return "Its earlier agent has taken up work again."
    if fault := prompt_fault(fleet, todo):
        return fault
    if outage := outage_of(fleet, todo):
        return f"Held: {outage.provider} {TROUBLES[outage.cause]}."
    if hold := _waits_for_others(fleet, todo):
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
