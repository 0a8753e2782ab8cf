"""Controls on a todo, its subtasks, its place in the queue and its runs."""

from paseo_ops.actions.runs import MOVED_ON
from paseo_ops.fleet import progress
from paseo_ops.fleet.cost import todo_crew
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.progress import effective_status
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos import checklist
from paseo_ops.todos.model import SAID_DONE, Run, RunStatus, Todo, TodoRun
from paseo_ops.views.controls.agents import WHAT_READING_DOES, message_warnings
from paseo_ops.views.controls.control import Confirmation, Control
from paseo_ops.views.controls.targets import (
    NOTHING,
    OUTAGE,
    RUN,
    RUN_AGENT,
    SUBTASK,
    TODO,
    TODO_MOVE,
    RunAgent,
    TodoMove,
    TodoSubtask,
)
from paseo_ops.words import counted, listed, shortened

_SENDS = Confirmation[RunAgent](warnings=lambda fleet, it: message_warnings(fleet, it.agent), width="medium")


def _is_kept(fleet: Fleet, todo: Todo) -> bool:
    return not todo.deleted_at


def _is_open(fleet: Fleet, todo: Todo) -> bool:
    return not (todo.done or todo.deleted_at)


def _both_are_open(fleet: Fleet, it: TodoMove) -> bool:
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
MOVE_UP = Control("move-up", "Move up", TODO_MOVE, _both_are_open, key="u")
MOVE_DOWN = Control("move-down", "Move down", TODO_MOVE, _both_are_open, key="d")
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


QUEUE_SEVERAL = Control(
    "queue-several", "Queue several", NOTHING, lambda fleet, _: fleet.daemon.connected and bool(fleet.todos)
)


def decides(todo: Todo, run: Run) -> bool:
    """Whether this is the current run of an open todo, and so decides the todo's next step."""
    return run is todo.run and not todo.done


def _can_accept(fleet: Fleet, it: TodoRun) -> bool:
    return decides(*it) and effective_status(fleet, it.run).status in (RunStatus.REPORTED, RunStatus.NOT_PASSED)


def _can_set_aside(fleet: Fleet, it: TodoRun) -> bool:
    now = effective_status(fleet, it.run)
    return decides(*it) and (
        now.needs_a_decision or it.run.stopped_at_limit or now.status in (RunStatus.FAILED, RunStatus.QUEUED)
    )


def _is_unread(fleet: Fleet, it: RunAgent) -> bool:
    return fleet.daemon.connected and effective_status(fleet, it.run).status == RunStatus.UNREAD


def _can_reply(fleet: Fleet, it: RunAgent) -> bool:
    busy = effective_status(fleet, it.run).under_way or it.agent.at_work
    return fleet.daemon.connected and not (
        busy or (it.run.branch and it.run.branch.cleaned_at) or _is_unread(fleet, it)
    )


def _can_review(fleet: Fleet, it: RunAgent) -> bool:
    has_work = effective_status(fleet, it.run).status in (*SAID_DONE, RunStatus.WAITING)
    return _can_reply(fleet, it) and has_work and not it.run.briefing


def _can_resume(fleet: Fleet, it: RunAgent) -> bool:
    return _can_reply(fleet, it) and (not it.agent.loaded or it.agent.archived_at is not None)


ACCEPT = Control("accept", "Accept", RUN, _can_accept, withdrawn=MOVED_ON)
SET_ASIDE = Control("set-aside", "Set aside", RUN, _can_set_aside, withdrawn=MOVED_ON)
READ_RESULT = Control(
    "read-result",
    "Read result",
    RUN_AGENT,
    _is_unread,
    withdrawn=MOVED_ON,
    confirmation=Confirmation(WHAT_READING_DOES),
)
REPLY = Control("reply", "Reply", RUN_AGENT, _can_reply, withdrawn=MOVED_ON)
ASK_FOR_REVIEW = Control("review", "Ask for a review", RUN_AGENT, _can_review, withdrawn=MOVED_ON, confirmation=_SENDS)
RESUME = Control("resume", "Resume", RUN_AGENT, _can_resume, withdrawn=MOVED_ON, confirmation=_SENDS)
