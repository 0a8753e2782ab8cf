"""What a todo waits for among the todos that it comes after."""

from paseo_ops.fleet import progress
from paseo_ops.fleet.deliveries import check_is_due
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos import sequence
from paseo_ops.todos.model import RunStatus, Todo
from paseo_ops.todos.sequence import quoted

_STUCK = {
    RunStatus.BLOCKED: "is blocked",
    RunStatus.FAILED: "failed",
    RunStatus.NOT_PASSED: "has not passed its check",
    RunStatus.STOPPED: "was stopped",
    RunStatus.ARCHIVED: "was archived",
}


def awaited(fleet: Fleet, todo: Todo) -> list[str]:
    """Names each that is not done, and says why if it will not get done by itself."""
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
    if todo.run and progress.standing(fleet, todo.run).status == RunStatus.QUEUED:
        return ""
    if not todo.run:
        return "is not queued"
    if check_is_due(fleet, todo.run):
        return "is being checked"
    return _STUCK.get(progress.standing(fleet, todo.run).status, "waits for you")


def hold(fleet: Fleet, todo: Todo) -> str | None:
    """Why a queued todo must let others pass."""
    if names := awaited(fleet, todo):
        return f"Waits for {' and '.join(names)}."
    launch = todo.queued and todo.queued.launch
    return sequence.start_of(fleet.todos, todo, launch.directory).hold if launch and launch.worktree else None
