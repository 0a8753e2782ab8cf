"""Controls on a todo's run."""

from paseo_ops.actions.runs import MOVED_ON
from paseo_ops.fleet.progress import effective_status
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.model import SAID_DONE, Run, RunStatus, Todo, TodoRun
from paseo_ops.views.controls.agents import WHAT_READING_DOES, message_warnings
from paseo_ops.views.controls.control import Confirmation, Control
from paseo_ops.views.controls.targets import RUN, RUN_AGENT, RunAgent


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


_SENDS = Confirmation[RunAgent](warnings=lambda fleet, it: message_warnings(fleet, it.agent), width="medium")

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
