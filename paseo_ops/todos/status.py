"""The one place that decides a run's status: what each event does to it."""

from enum import Enum, auto

from paseo_ops import clock
from paseo_ops.todos.model import AWAITS_CHECK, CLAIMS, DELIVERIES, SAID_DONE, Run, RunStatus


class Event(Enum):
    # The launch
    AGENT_FOUND = auto()
    LAUNCH_FAILED = auto()
    # The agent, between the ends of its turns
    MESSAGE_SENT = auto()
    TURN_UNDER_WAY = auto()
    TURN_UNREAD = auto()
    CAME_TO_REST = auto()
    ARCHIVED = auto()
    UNARCHIVED = auto()
    # The end of a turn
    TURN_FAILED = auto()
    TURN_STOPPED = auto()
    SAID_NOTHING = auto()
    SAID_BLOCKED = auto()
    SAID_DONE = auto()
    MAY_HAVE_SAID_DONE = auto()
    SAID_DONE_TO_BE_CHECKED = auto()
    # The project's check
    CHECK_DUE = auto()
    CHECK_PASSED = auto()
    CHECK_NOT_PASSED = auto()
    # The todo's checklist
    SUBTASKS_OPEN = auto()
    SUBTASKS_DONE = auto()
    LAST_TICK_IN_DOUBT = auto()
    # A person
    GO_AHEAD_HELD = auto()
    ACCEPTED = auto()
    REOPENED = auto()
    SET_ASIDE = auto()


LEADS_TO = {
    Event.AGENT_FOUND: RunStatus.LAUNCHING,
    Event.LAUNCH_FAILED: RunStatus.FAILED,
    Event.MESSAGE_SENT: RunStatus.WORKING,
    Event.TURN_UNDER_WAY: RunStatus.WORKING,
    Event.TURN_UNREAD: RunStatus.UNREAD,
    Event.CAME_TO_REST: RunStatus.WAITING,
    Event.ARCHIVED: RunStatus.ARCHIVED,
    Event.UNARCHIVED: RunStatus.WAITING,
    Event.TURN_FAILED: RunStatus.FAILED,
    Event.TURN_STOPPED: RunStatus.STOPPED,
    Event.SAID_NOTHING: RunStatus.WAITING,
    Event.SAID_BLOCKED: RunStatus.BLOCKED,
    Event.SAID_DONE: RunStatus.DELIVERED,
    Event.MAY_HAVE_SAID_DONE: RunStatus.REPORTED,
    Event.SAID_DONE_TO_BE_CHECKED: RunStatus.CHECKING,
    Event.CHECK_DUE: RunStatus.CHECKING,
    Event.CHECK_PASSED: RunStatus.DELIVERED,
    Event.CHECK_NOT_PASSED: RunStatus.NOT_PASSED,
    Event.SUBTASKS_OPEN: RunStatus.PARTIAL,
    Event.SUBTASKS_DONE: RunStatus.DELIVERED,
    Event.LAST_TICK_IN_DOUBT: RunStatus.REPORTED,
    Event.GO_AHEAD_HELD: RunStatus.QUEUED,
    Event.ACCEPTED: RunStatus.DELIVERED,
    Event.REOPENED: RunStatus.STOPPED,
    Event.SET_ASIDE: RunStatus.STOPPED,
}
_BY_A_PERSON = (Event.ACCEPTED, Event.REOPENED, Event.SET_ASIDE)


def transition(run: Run, event: Event, note: str | None = None) -> Run:
    """The run after an event. `note` says why it has its new status."""
    if accepts(run, event):
        status = RunStatus.STOPPED if event is Event.UNARCHIVED and run.overridden else LEADS_TO[event]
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
