"""Controls on a todo, its subtasks and its place in the queue."""

from paseo_ops.fleet import progress
from paseo_ops.fleet.cost import todo_crew
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos import checklist
from paseo_ops.todos.model import Todo
from paseo_ops.views.controls.control import Confirmation, Control
from paseo_ops.views.controls.targets import OUTAGE, PASSING, SUBTASK, TODO, Passing, TodoSubtask
from paseo_ops.words import counted, listed, shortened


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
    delivered = todo.run is not None and progress.effective_status(fleet, todo.run).delivered
    return fleet.daemon.connected and delivered and any(agent.loaded for agent in todo_crew(fleet, todo))


def _open_subtasks(fleet: Fleet, todo: Todo) -> list[str]:
    titles = [shortened(each.title, 60) for each in todo.open_subtasks]
    return [f"This ticks {counted(len(titles), 'open subtask')} too: {listed(titles)}."] if titles else []


def _subtasks_below(fleet: Fleet, it: TodoSubtask) -> list[str]:
    below = checklist.subtree(it.todo, it.subtask.id) - {it.subtask.id}
    titles = [shortened(each.title, 60) for each in it.todo.subtasks if each.id in below]
    return [f"This removes {counted(len(titles), 'subtask')} below it too: {listed(titles)}."] if titles else []


def _agent_goes_on(fleet: Fleet, todo: Todo) -> list[str]:
    return ["Its agent is working, and is not stopped by this."] if progress.is_under_way(fleet, todo) else []


def _starts_there(fleet: Fleet, todo: Todo) -> list[str]:
    return ["It is queued, and will start there."] if todo.queued else []


LAUNCH = Control("launch", "Launch", TODO, _can_launch, key="l")
QUEUE = Control("queue", "Queue", TODO, _can_launch, key="q", bulk=True)
RELEASE = Control(
    "release",
    "Release crew",
    TODO,
    _can_release,
    confirmation=Confirmation(leaves_receipt=True, width="medium"),
    dangerous=True,
)
EDIT = Control("edit", "Edit", TODO, _is_kept)
COMPLETE = Control(
    "complete",
    "Mark as done",
    TODO,
    lambda fleet, todo: not todo.done,
    withdrawn="It is already done.",
    bulk=True,
    confirmation=Confirmation(warnings=_open_subtasks, confirm_several="Mark {} as done"),
)
REOPEN = Control("reopen", "Reopen", TODO, lambda fleet, todo: todo.done, withdrawn="It is already open.", bulk=True)
FORGET_CONFLICTS = Control(
    "forget-conflicts", "Forget the values that lost", TODO, lambda fleet, todo: bool(todo.conflicts)
)
DELETE = Control(
    "delete",
    "Delete",
    TODO,
    _is_kept,
    bulk=True,
    confirmation=Confirmation("A todo moves to Deleted, where you can restore it.", _agent_goes_on),
    dangerous=True,
)
RESTORE = Control("restore", "Restore", TODO, _is_deleted, bulk=True)
PURGE = Control(
    "purge",
    "Delete for good",
    TODO,
    _is_deleted,
    bulk=True,
    confirmation=Confirmation(
        "A todo's notes, subtasks and run history go with it. This cannot be undone.",
        confirm_several="Delete {} for good",
    ),
    dangerous=True,
)

AFTER = Control("after", "Comes after", TODO, _is_open)
MOVE_TO_PROJECT = Control(
    "move-to-project",
    "Move to a project",
    TODO,
    _is_kept,
    bulk=True,
    confirmation=Confirmation(warnings=_starts_there, confirm="Move", width="medium"),
)
MOVE_UP = Control("move-up", "Move up", PASSING, _both_are_open, key="u")
MOVE_DOWN = Control("move-down", "Move down", PASSING, _both_are_open, key="d")
MOVE_TO_TOP = Control("move-to-top", "Move to the top", TODO, _is_open, key="t")

ADD_SUBTASK = Control("add-subtask", "Add subtask", TODO, _is_kept)
ADD_SUBTASK_BELOW = Control("add-subtask-below", "Add a subtask below it", SUBTASK)
RENAME_SUBTASK = Control("rename-subtask", "Rename", SUBTASK)
REMOVE_SUBTASK = Control(
    "remove-subtask", "Remove", SUBTASK, confirmation=Confirmation(warnings=_subtasks_below), dangerous=True
)
TICK = Control("tick", "Done", SUBTASK, lambda fleet, it: not it.subtask.done, withdrawn="It is already ticked.")
UNTICK = Control("untick", "Done", SUBTASK, lambda fleet, it: it.subtask.done, withdrawn="It is already unticked.")

RESUME_PROVIDER = Control(
    "resume-provider",
    "Resume its todos",
    OUTAGE,
    lambda fleet, it: it.provider in outages(fleet),
    withdrawn="Its todos are no longer held.",
)
CONFIRM_CHANGE = Control(
    "confirm-change", "Confirm the change", TODO, lambda fleet, todo: bool(todo.queued and todo.queued.unconfirmed)
)
UNQUEUE = Control(
    "unqueue", "Unqueue", TODO, lambda fleet, todo: bool(todo.queued), withdrawn="That todo has left the queue."
)
