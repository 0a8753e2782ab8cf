"""The evidence for each delivery: what git and the project's check say of its branch's present commit."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Literal

from paseo_ops.checks.model import CheckOutcome, CheckResult, Job
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.git.landing import PENDING, Landing
from paseo_ops.storage.settings import ProjectSettings
from paseo_ops.todos import prompts
from paseo_ops.todos.markers import without_markers
from paseo_ops.todos.model import CLAIMS, Branch, Run, RunStatus, TodoRun

CheckStatus = Literal["running", "passed", "failed"]
CHECK_STATUSES: tuple[CheckStatus, ...] = ("running", "passed", "failed")


class Verdict(Enum):
    """The one thing that a person most needs to know about a delivery. The first that applies holds."""

    MERGING = auto()
    MERGED = auto()
    DISCARDED = auto()
    UNREADABLE = auto()
    UNFINISHED = auto()
    UNCOMMITTED = auto()
    EMPTY = auto()
    CHECKING = auto()
    CHECK_FAILED = auto()
    """The check fails, and the branch's own work is the cause."""
    CHECK_IN_DOUBT = auto()
    """The check was cancelled, cannot start, or fails on the base too."""
    CONFLICTS = auto()
    LEFT_OUT = auto()
    """The last attempt to merge the branch was refused or failed."""
    UNCHECKED = auto()
    PASSED = auto()


def project_of_run(fleet: Fleet, run: Run) -> ProjectSettings:
    return fleet.settings.project(run.branch.repository if run.branch else "")


def check_result(fleet: Fleet, run: Run) -> CheckResult | None:
    """The result of the project's present command on the branch's present commit."""
    result = run.delivery.check
    is_current = result and run.branch and result.commit == run.branch.commit
    return result if result and is_current and result.command == project_of_run(fleet, run).check else None


def needs_check(fleet: Fleet, run: Run) -> bool:
    """Whether the project has a check, and the run has unmerged work for it to judge."""
    branch = run.branch
    if not (branch and project_of_run(fleet, run).check):
        return False
    return run.landing in (*PENDING, None) or (run.landing == Landing.EMPTY and bool(branch.obstacle))


def check_obstacle(branch: Branch) -> str:
    """Why the check cannot run on this branch, or an empty string."""
    return branch.obstacle or ("Its worktree is gone." if branch.cleaned_at else "")


def check_is_due(fleet: Fleet, run: Run) -> bool:
    """Whether the check is running, or will run once the agent is idle and a slot is free."""
    is_ready = run.branch is not None and fleet.daemon.local and not check_obstacle(run.branch)
    return is_ready and run.status in CLAIMS and needs_check(fleet, run) and not check_result(fleet, run)


def check_status(fleet: Fleet, run: Run) -> CheckStatus | None:
    if (result := check_result(fleet, run)) and result.outcome != CheckOutcome.CANCELLED:
        return "passed" if result.passed else "failed"
    return "running" if check_is_due(fleet, run) else None


def job_of(fleet: Fleet, agent_id: str | None, commit: str) -> Job | None:
    """The agent's running check or merge, or its failed merge of this commit."""
    job = fleet.jobs.get(agent_id or "")
    return job if job and (not job.failure or job.commit == commit) else None


def summary_of(fleet: Fleet, agent_id: str | None) -> str:
    """The agent's last message."""
    return without_markers(turn.last_message) if (turn := fleet.latest_turns.get(agent_id or "")) else ""


def failure_message(fleet: Fleet, run: Run) -> str | None:
    """The message that tells the run's agent why the check failed, on its commit or on the merged result."""
    result, command = check_result(fleet, run), project_of_run(fleet, run).check
    if result and result.outcome in (CheckOutcome.FAILED, CheckOutcome.BASE_FAILS):
        return prompts.check_failure(command, result.ending, result.output)
    if run.branch and (job := job_of(fleet, run.agent_id, run.branch.commit)) and job.failed_check:
        return prompts.check_failure(command, job.failed_check.ending, job.output, run.branch.base)
    return None


def verdict(fleet: Fleet, run: Run) -> Verdict | None:
    """The verdict on a run's delivery, or None if the run has no branch of its own."""
    if not (branch := run.branch):
        return None
    job, result = job_of(fleet, run.agent_id, branch.commit), check_result(fleet, run)
    tests = (
        (Verdict.MERGING, job and job.kind == "merge" and not job.failure),
        (Verdict.MERGED, run.landing == Landing.MERGED),
        (Verdict.DISCARDED, run.landing == Landing.DISCARDED),
        (Verdict.UNREADABLE, run.landing is None),
        (Verdict.UNFINISHED, branch.operation or branch.detached),
        (Verdict.UNCOMMITTED, branch.uncommitted),
        (Verdict.EMPTY, run.landing == Landing.EMPTY),
        (Verdict.CHECKING, check_is_due(fleet, run)),
        (Verdict.CHECK_FAILED, result and result.outcome == CheckOutcome.FAILED),
        (Verdict.CHECK_IN_DOUBT, result and not result.passed),
        (Verdict.CONFLICTS, run.landing == Landing.CONFLICTS),
        (Verdict.LEFT_OUT, job and job.failure),
        (Verdict.UNCHECKED, not result),
    )
    return next((found for found, applies in tests if applies), Verdict.PASSED)


@derived
def deliveries(fleet: Fleet) -> list[TodoRun]:
    """Each todo whose agent reported DONE on a branch that is not merged or discarded yet, the oldest first."""
    return sorted(_unsettled(fleet), key=lambda each: each.run.started_at)


@derived
def to_review(fleet: Fleet) -> dict[str, TodoRun]:
    """The deliveries to review, by todo id. One that failed its check is an Inbox item instead."""
    return {each.todo.id: each for each in deliveries(fleet) if each.run.status != RunStatus.NOT_PASSED}


def _unsettled(fleet: Fleet) -> Iterator[TodoRun]:
    for todo, run in fleet.newest_runs:
        if (branch := run.branch) and run.status in CLAIMS:
            if run.landing is None:
                is_open = run.workspace_id in fleet.daemon.workspaces
            else:
                is_open = run.landing in PENDING or (run.landing == Landing.EMPTY and not branch.cleaned_at)
            if is_open:
                yield TodoRun(todo, run)
