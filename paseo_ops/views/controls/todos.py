"""Controls on a todo, its subtasks and its place in the queue."""

from paseo_ops.fleet import progress
from paseo_ops.fleet.cost import todo_crew
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.model import Todo
from paseo_ops.views.controls.control import Control
from paseo_ops.views.controls.targets import OUTAGE, PASSING, SUBTASK, TODO, Passing


def _is_kept(fleet: Fleet, todo: Todo) -> bool:
    return not todo.deleted_at


def _is_open(fleet: Fleet, todo: Todo) -> bool:
    return not (todo.done or todo.deleted_at)


def _both_are_open(fleet: Fleet, it: Passing) -> bool:
    return _is_open(fleet, it.todo) and _is_open(fleet, it.neighbour)


def _is_deleted(fleet: Fleet, todo: Todo) -> bool:
    return todo.deleted_at is not None


def _can_launch(fleet: Fleet, todo: Todo) -> bool:
    return fleet.daemon.connected and progress.can_launch(fleet, todo)


def _can_release(fleet: Fleet, todo: Todo) -> bool:
    delivered = todo.run is not None and progress.standing(fleet, todo.run).delivered
    return fleet.daemon.connected and delivered and any(agent.loaded for agent in todo_crew(fleet, todo))


def _is_behind_others(fleet: Fleet, todo: Todo) -> bool:
    return todo.queued is not None and todo not in progress.queue(fleet)[:1]


LAUNCH = Control("launch", "Launch", TODO, _can_launch, key="l")
QUEUE = Control("queue", "Queue", TODO, _can_launch, key="q", bulk=True)
RELEASE = Control("release", "Release crew", TODO, _can_release)
EDIT = Control("edit", "Edit", TODO, _is_kept)
COMPLETE = Control(
    "complete", "Mark as done", TODO, lambda fleet, todo: not todo.done, withdrawn="It is already done.", bulk=True
)
REOPEN = Control("reopen", "Reopen", TODO, lambda fleet, todo: todo.done, withdrawn="It is already open.")
FORGET_CONFLICTS = Control(
    "forget-conflicts", "Forget the values that lost", TODO, lambda fleet, todo: bool(todo.conflicts)
)
DELETE = Control("delete", "Delete", TODO, _is_kept, bulk=True)
RESTORE = Control("restore", "Restore", TODO, _is_deleted)
PURGE = Control("purge", "Delete for good", TODO, _is_deleted)

AFTER = Control("after", "Comes after", TODO, _is_open)
MOVE_TO_PROJECT = Control("move-to-project", "Move to a project", TODO, _is_kept, bulk=True)
MOVE_UP = Control("move-up", "Move up", PASSING, _both_are_open, key="u")
MOVE_DOWN = Control("move-down", "Move down", PASSING, _both_are_open, key="d")
MOVE_TO_TOP = Control("move-to-top", "Move to the top", TODO, _is_open, key="t")

ADD_SUBTASK = Control("add-subtask", "Add subtask", TODO, _is_kept)
ADD_SUBTASK_BELOW = Control("add-subtask-below", "Add a subtask below it", SUBTASK)
RENAME_SUBTASK = Control("rename-subtask", "Rename", SUBTASK)
REMOVE_SUBTASK = Control("remove-subtask", "Remove", SUBTASK)
TICK = Control("tick", "Done", SUBTASK, lambda fleet, it: not it.subtask.done, withdrawn="It is already ticked.")
UNTICK = Control("untick", "Done", SUBTASK, lambda fleet, it: it.subtask.done, withdrawn="It is already unticked.")

RESUME_PROVIDER = Control(
    "resume-provider",
    "Resume its todos",
    OUTAGE,
    lambda fleet, it: it.provider in outages(fleet),
    withdrawn="Its todos are no longer held.",
)
QUEUE_UP = Control("queue-move", "Up", TODO, _is_behind_others)
QUEUE_FIRST = Control("queue-first", "To the front", TODO, _is_behind_others)
UNQUEUE = Control(
    "unqueue", "Remove", TODO, lambda fleet, todo: bool(todo.queued), withdrawn="That todo has left the queue."
)
