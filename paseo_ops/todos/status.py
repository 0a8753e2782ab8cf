"""The one place that decides a run's status: what each event does to it."""

from enum import Enum, auto

from paseo_ops import clock
from paseo_ops.todos.model import AWAITS_CHECK, CLAIMS, DELIVERIES, SAID_DONE, Run, RunStatus


class Event(Enum):
    """What can happen to a run, with the status that it leads to if the run accepts it."""

    # The launch
    AGENT_FOUND = auto(), RunStatus.LAUNCHING
    LAUNCH_FAILED = auto(), RunStatus.FAILED
    # The agent, between the ends of its turns
    MESSAGE_SENT = auto(), RunStatus.WORKING
    TURN_UNDER_WAY = auto(), RunStatus.WORKING
    TURN_UNREAD = auto(), RunStatus.UNREAD
    CAME_TO_REST = auto(), RunStatus.WAITING
    ARCHIVED = auto(), RunStatus.ARCHIVED
    UNARCHIVED = auto(), RunStatus.WAITING
    # The end of a turn
    TURN_FAILED = auto(), RunStatus.FAILED
    TURN_STOPPED = auto(), RunStatus.STOPPED
    SAID_NOTHING = auto(), RunStatus.WAITING
    SAID_BLOCKED = auto(), RunStatus.BLOCKED
    SAID_DONE = auto(), RunStatus.DELIVERED
    MAY_HAVE_SAID_DONE = auto(), RunStatus.REPORTED
    SAID_DONE_TO_BE_CHECKED = auto(), RunStatus.CHECKING
    # The project's check
    CHECK_DUE = auto(), RunStatus.CHECKING
    CHECK_PASSED = auto(), RunStatus.DELIVERED
    CHECK_NOT_PASSED = auto(), RunStatus.NOT_PASSED
    # The todo's checklist
    SUBTASKS_OPEN = auto(), RunStatus.PARTIAL
    SUBTASKS_DONE = auto(), RunStatus.DELIVERED
    LAST_TICK_IN_DOUBT = auto(), RunStatus.REPORTED
    # A person
    GO_AHEAD_HELD = auto(), RunStatus.QUEUED
    ACCEPTED = auto(), RunStatus.DELIVERED
    REOPENED = auto(), RunStatus.STOPPED
    SET_ASIDE = auto(), RunStatus.STOPPED

    def __init__(self, number: int, leads_to: RunStatus) -> None:
        self.leads_to = leads_to


_BY_A_PERSON = (Event.ACCEPTED, Event.REOPENED, Event.SET_ASIDE)


def transition(run: Run, event: Event, note: str | None = None) -> Run:
    """The run after an event. `note` says why it has its new status."""
    if accepts(run, event):
        status = RunStatus.STOPPED if event is Event.UNARCHIVED and run.overridden else event.leads_to
        if (status, note) != (run.status, run.note):
            run = run.replace(status=status, note=note, changed_at=clock.now(), go_ahead=None)
    return run.replace(overridden=True) if event in _BY_A_PERSON else run


def accepts(run: Run, event: Event) -> bool:
    """Whether the event changes the run's status.

    A later chat does not undo a DONE: only the agent's own BLOCKED does, and never over a person's decision.
    """
    claimed = run.status in CLAIMS
    match event:
        case Event.AGENT_FOUND | Event.LAUNCH_FAILED | Event.CAME_TO_REST | Event.ACCEPTED | Event.SET_ASIDE:
            return True
        case Event.MESSAGE_SENT:
            return True
        case Event.SUBTASKS_OPEN | Event.SUBTASKS_DONE | Event.LAST_TICK_IN_DOUBT:
            return run.status in DELIVERIES
        case Event.CHECK_DUE | Event.CHECK_PASSED:
            return run.status in AWAITS_CHECK
        case Event.CHECK_NOT_PASSED:
            return claimed
        case Event.SAID_DONE | Event.SAID_DONE_TO_BE_CHECKED if run.status in AWAITS_CHECK:
            return True
        case Event.REOPENED:
            return run.status in SAID_DONE
        case Event.ARCHIVED:
            return run.status not in (*SAID_DONE, RunStatus.ARCHIVED)
        case Event.UNARCHIVED:
            return run.status == RunStatus.ARCHIVED
        case Event.SAID_BLOCKED if claimed:
            return not run.overridden
        case Event.SAID_NOTHING if run.status == RunStatus.REPORTED:
            return False
        case _:
            return not (claimed or run.set_aside)
