"""Controls on an agent's changes, and on a todo's delivery."""

from typing import NamedTuple

from paseo_ops.actions.review import BRANCH_MOVED
from paseo_ops.daemon.agent import Agent
from paseo_ops.errors import Refusal
from paseo_ops.fleet import deliveries
from paseo_ops.fleet.deliveries import Verdict
from paseo_ops.fleet.review import worktree_of
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.landing import PENDING, Landing
from paseo_ops.todos.model import CLAIMS, TodoRun
from paseo_ops.views.controls.control import Confirmation, Control, TargetType
from paseo_ops.views.controls.targets import AGENT, KEY, NOTHING, RUN, agent_name


class BranchTip(NamedTuple):
    """An agent's branch, at the commit that was on screen."""

    agent_id: str
    commit: str


def _delivery_ids(it: TodoRun) -> tuple[str, ...]:
    return *RUN.ids(it), it.run.branch.commit if it.run.branch else ""


def _delivery(fleet: Fleet, *ids: str) -> TodoRun:
    if _delivery_ids(found := RUN.find(fleet, *ids[:-1])) != ids:
        raise Refusal(BRANCH_MOVED)
    return found


BRANCH_TIP = TargetType[BranchTip](tuple, lambda fleet, *ids: BranchTip(*ids), agent_name)
DELIVERY = TargetType[TodoRun](_delivery_ids, _delivery, RUN.name)


def _has_changes(fleet: Fleet, agent: Agent) -> bool:
    return fleet.daemon.connected or agent.id in fleet.runs


def _can_merge(fleet: Fleet, it: BranchTip) -> bool:
    """Merging needs the daemon, which alone knows whether an agent is at work in the checkout."""
    return fleet.daemon.connected and not fleet.has_job(it.agent_id)


def _can_push(fleet: Fleet, it: BranchTip) -> bool:
    return fleet.daemon.connected and not ((todo_run := fleet.runs.get(it.agent_id)) and _is_cleaned_up(todo_run))


def _has_a_worktree(fleet: Fleet, it: BranchTip) -> bool:
    return _can_merge(fleet, it) and worktree_of(fleet, it.agent_id) is not None


def _is_cleaned_up(it: TodoRun) -> bool:
    return bool(it.run.branch and it.run.branch.cleaned_at)


def _is_claimed(it: TodoRun) -> bool:
    return it.run is it.todo.run and it.run.status in CLAIMS


def _can_discard(fleet: Fleet, it: TodoRun) -> bool:
    is_open = it.run.branch is not None and it.run.landing not in (Landing.MERGED, Landing.DISCARDED)
    return is_open and it.run is it.todo.run and not it.run.failed_to_launch and _rests(fleet, it)


def _can_check(fleet: Fleet, it: TodoRun) -> bool:
    is_ready = it.run.landing in PENDING and it.run.branch is not None and not it.run.branch.obstacle
    has_result = deliveries.needs_check(fleet, it.run) and not deliveries.check_is_due(fleet, it.run)
    return _is_claimed(it) and is_ready and has_result and not fleet.has_job(it.run.agent_id)


def _rests(fleet: Fleet, it: TodoRun) -> bool:
    return not ((agent := fleet.agent_of(it.run)) and agent.at_work)


def _can_be_told(fleet: Fleet, it: TodoRun, *verdicts: Verdict) -> bool:
    reachable = fleet.daemon.connected and it.run.agent_id in fleet.agents and not _is_cleaned_up(it)
    return reachable and _is_claimed(it) and _rests(fleet, it) and deliveries.verdict(fleet, it.run) in verdicts


def _can_send_back(fleet: Fleet, it: TodoRun) -> bool:
    failed = (Verdict.CHECK_FAILED, Verdict.CHECK_IN_DOUBT, Verdict.LEFT_OUT)
    return _can_be_told(fleet, it, *failed) and deliveries.failure_message(fleet, it.run) is not None


REVIEW_CHANGES = Control("review-changes", "Review changes", AGENT, _has_changes)
READ_AGAIN = Control("read-changes", "Refresh", NOTHING)
NEXT_DELIVERY = Control("next-delivery", "Next to review", KEY, key="]")
MERGE = Control("merge", "Merge", BRANCH_TIP, _can_merge, withdrawn="Its check or its merge is running.", bulk=True)
CLEAN_UP = Control(
    "clean-up", "Clean up", BRANCH_TIP, _has_a_worktree, withdrawn="That worktree is gone, or in use.", dangerous=True
)
PUSH = Control("push", "Push", BRANCH_TIP, _can_push)
OPEN_PULL_REQUEST = Control("pull-request", "Open a pull request", BRANCH_TIP, _can_push)
CANCEL = Control(
    "cancel-job", "Cancel", BRANCH_TIP, lambda fleet, it: fleet.has_job(it.agent_id), withdrawn="It has ended."
)
DISCARD = Control(
    "discard",
    "Discard",
    DELIVERY,
    _can_discard,
    confirmation=Confirmation(
        "This turns the work down, and the todo is open again. Its branch and worktree are kept. "
        "Todos that come after it wait."
    ),
    dangerous=True,
)
RUN_CHECK = Control("run-check", "Run the check", DELIVERY, _can_check)
SEND_BACK = Control("send-back", "Send it back", DELIVERY, _can_send_back)
ASK_TO_RESOLVE = Control(
    "ask-to-resolve", "Ask to resolve it", DELIVERY, lambda fleet, it: _can_be_told(fleet, it, Verdict.CONFLICTS)
)
ASK_TO_COMMIT = Control(
    "ask-to-commit",
    "Ask to commit",
    DELIVERY,
    lambda fleet, it: _can_be_told(fleet, it, Verdict.UNCOMMITTED, Verdict.UNFINISHED),
)
EDIT_PROJECT = Control("edit-project", "Edit", KEY)
