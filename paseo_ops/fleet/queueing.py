"""Which queued todo starts next, and why the others do not."""

from paseo_ops.fleet import predecessors, progress
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.todos.model import Todo


def passed_over(fleet: Fleet, todo: Todo) -> str | None:
    """Why this one keeps its place and lets others pass."""
    if progress.is_under_way(fleet, todo):
        return "Its earlier agent has taken up work again."
    return predecessors.hold(fleet, todo)


@derived
def queue_head(fleet: Fleet) -> Todo | None:
    return next((todo for todo in progress.queue(fleet) if not passed_over(fleet, todo)), None)
