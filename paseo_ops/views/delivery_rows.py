"""What every list says about a run's branch: the evidence from git and the check, and the next step."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from paseo_ops.checks.model import CheckOutcome, Job
from paseo_ops.fleet import deliveries
from paseo_ops.fleet.deliveries import Verdict
from paseo_ops.fleet.review import ANOTHER_HOST, merge_first
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.landing import PENDING, Landing
from paseo_ops.todos.model import Branch, Run, TodoRun
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls.control import Control, present
from paseo_ops.views.controls.review import BranchTip
from paseo_ops.views.markup.markdown import first_lines
from paseo_ops.views.rows import Badge, Button, Note, link
from paseo_ops.words import counted, listed, quoted

OUTPUT_LINES = 4
"""Lines of a check's output to show in a list, without blank lines and rules. The changes view has all of it."""
BADGES = {
    Verdict.MERGING: Badge("Merging", "blue", "merge"),
    Verdict.MERGED: Badge("Merged", "violet", "merge"),
    Verdict.DISCARDED: Badge("Discarded", "gray", "do_not_disturb_on"),
    Verdict.UNREADABLE: Badge("Not read from git", "gray", "help"),
    Verdict.UNFINISHED: Badge("Unfinished git work", "orange", "pending"),
    Verdict.UNCOMMITTED: Badge("Uncommitted work", "orange", "edit_note"),
    Verdict.EMPTY: Badge("Empty", "orange", "check_box_outline_blank"),
    Verdict.CHECKING: Badge("Checking", "blue", "science"),
    Verdict.CHECK_FAILED: Badge("Check failed", "red", "cancel"),
    Verdict.CHECK_IN_DOUBT: Badge("Check inconclusive", "orange", "help"),
    Verdict.CONFLICTS: Badge("Conflicts", "orange", "call_split"),
    Verdict.LEFT_OUT: Badge("Left out of the merge", "red", "block"),
    Verdict.UNCHECKED: Badge("Unchecked", "blue", "fork_right"),
    Verdict.PASSED: Badge("Check passed", "green", "check_circle"),
}
_NEXT_STEPS: dict[Verdict, tuple[Control[Any], ...]] = {
    Verdict.MERGING: (on_review.CANCEL,),
    Verdict.MERGED: (on_review.CLEAN_UP,),
    Verdict.DISCARDED: (on_review.CLEAN_UP,),
    Verdict.UNREADABLE: (on_review.REVIEW_CHANGES,),
    Verdict.UNFINISHED: (on_review.ASK_TO_COMMIT, on_review.REVIEW_CHANGES),
    Verdict.UNCOMMITTED: (on_review.ASK_TO_COMMIT, on_review.REVIEW_CHANGES),
    Verdict.EMPTY: (on_review.DISCARD, on_review.CLEAN_UP),
    Verdict.CHECKING: (on_review.REVIEW_CHANGES, on_review.CANCEL),
    Verdict.CHECK_FAILED: (on_review.SEND_BACK, on_review.REVIEW_CHANGES),
    Verdict.CHECK_IN_DOUBT: (on_review.RUN_CHECK, on_review.REVIEW_CHANGES),
    Verdict.CONFLICTS: (on_review.ASK_TO_RESOLVE, on_review.REVIEW_CHANGES),
    Verdict.LEFT_OUT: (on_review.SEND_BACK, on_review.MERGE),
    Verdict.UNCHECKED: (on_review.REVIEW_CHANGES, on_review.MERGE, on_review.EDIT_PROJECT),
    Verdict.PASSED: (on_review.MERGE, on_review.REVIEW_CHANGES),
}


def facts(fleet: Fleet, run: Run) -> Iterator[str]:
    if not (branch := run.branch) or not (state := branch.state):
        return
    if state.files:
        yield f"{counted(state.files, 'file')}, +{state.added:,} \N{MINUS SIGN}{state.removed:,}"
    if run.landing == Landing.MERGED:
        yield f"in {state.against} as {state.merge_commit[:7]}" if state.merge_commit else f"in {state.against}"
    elif run.landing in PENDING:
        result = deliveries.check_result(fleet, run)
        if result and result.passed and deliveries.verdict(fleet, run) != Verdict.PASSED:
            yield "check passed"
        if branch.pushed is not None:
            yield "pushed" if branch.pushed else "not pushed"
    if branch.cleaned_at:
        yield "cleaned up"


def notes(fleet: Fleet, run: Run, whole_output: bool = False) -> Iterator[Note]:
    """Every doubt about the run's branch, not only the one that its badge names."""
    if not (branch := run.branch):
        return
    if job := deliveries.job_of(fleet, run.agent_id, branch.commit):
        yield from job_notes(job, whole_output)
    if run.landing in (Landing.MERGED, Landing.DISCARDED):
        return
    if not fleet.daemon.local:
        yield Note(ANOTHER_HOST)
    elif branch.obstacle:
        yield Note(branch.obstacle, for_viewers="Its worktree is not ready to be merged.")
    if run.landing == Landing.EMPTY and not branch.obstacle:
        yield Note("Its agent committed no change.")
    if branch.state and branch.state.conflicts:
        against = f"It conflicts with {branch.state.against}"
        yield Note(f"{against} in {listed(branch.state.conflicts)}.", for_viewers=f"{against}.")
    if below := merge_first(fleet, run.agent_id or ""):
        yield Note(f"It builds on {quoted(below[-1].todo.title)}, which must be merged first.")
    result = deliveries.check_result(fleet, run)
    if result and (whole_output or not result.passed):
        # A passed check is shown in the badge or the facts.
        yield from () if result.passed else (Note(result.summary),)
        yield from _output(result.output, whole_output)
    elif not result and run.delivery.last_command_failed and not deliveries.needs_check(fleet, run):
        yield Note("Nothing has checked it, and the last command that its agent ran failed.", "orange")


def summary(fleet: Fleet, run: Run) -> list[Note]:
    """The start of the last message of the run's agent."""
    text = first_lines(deliveries.summary_of(fleet, run.agent_id))
    return [Note(text, quoted=True)] if text else []


def job_notes(job: Job, whole_output: bool) -> Iterator[Note]:
    if job.failure:
        yield Note(job.failure, for_viewers="Its merge was refused.")
    else:
        yield Note("Cancelling." if job.cancelled else f"{job.stage}.")
    yield from _output(job.output, whole_output)


def _output(text: str, whole: bool) -> Iterator[Note]:
    if text:
        lines = [line[-200:] for line in text.split("\n") if line.strip(" -=_")]
        shown = text if whole else "\n".join(lines[-OUTPUT_LINES:])
        yield Note(shown, code=True, for_viewers="A check's output is for operators.")


def buttons(fleet: Fleet, it: TodoRun, with_review: bool = True) -> tuple[Button, ...]:
    """The buttons for a delivery. The next steps come first, and are the prominent ones."""
    run = it.run
    if not (run.branch and run.agent_id and (verdict := deliveries.verdict(fleet, run))):
        return ()
    work, agent = BranchTip(run.agent_id, run.branch.commit), fleet.agents.get(run.agent_id)
    has_commits = run.branch.state is not None and run.branch.state.landing in PENDING
    offered = present(
        on_review.REVIEW_CHANGES.button(fleet, agent) if agent and with_review else None,
        on_review.MERGE.button(fleet, work) if has_commits else None,
        on_review.SEND_BACK.button(fleet, it),
        on_review.ASK_TO_RESOLVE.button(fleet, it),
        on_review.ASK_TO_COMMIT.button(fleet, it),
        on_review.RUN_CHECK.button(fleet, it),
        on_review.CANCEL.button(fleet, work),
        _check_settings(fleet, run, run.branch) if has_commits else None,
        on_review.PUSH.button(fleet, work) if has_commits and not run.branch.pushed else None,
        on_review.OPEN_PULL_REQUEST.button(fleet, work) if has_commits and not pull_request(fleet, run) else None,
        on_review.DISCARD.button(fleet, it),
        on_review.CLEAN_UP.button(fleet, work),
    )
    steps = [control.name for control in _NEXT_STEPS[verdict]]
    first = [replace(each, prominent=True) for name in steps for each in offered if each.command == name]
    if first and first[0].command == on_review.MERGE.name:
        first[0] = replace(first[0], primary=True)
    others = (it for it in offered if it.command not in steps)
    return *first, *link("Pull request", pull_request(fleet, run), True), *others


def pull_request(fleet: Fleet, run: Run) -> str:
    return pull_request_of(fleet, run.workspace_id, run.delivery.pull_request)


def pull_request_of(fleet: Fleet, workspace_id: str | None, opened_here: str = "") -> str:
    """The URL of the workspace's pull request, or empty unless that is http or https."""
    workspace = fleet.daemon.workspaces.get(workspace_id or "")
    address = (workspace.pull_request if workspace else "") or opened_here
    return address if address.startswith(("https://", "http://")) else ""


def _check_settings(fleet: Fleet, run: Run, branch: Branch) -> Button | None:
    result = deliveries.check_result(fleet, run)
    if not deliveries.project_of_run(fleet, run).check:
        return on_review.EDIT_PROJECT.button(fleet, branch.repository, label="Set a check")
    if result and result.outcome == CheckOutcome.CANNOT_START:
        return on_review.EDIT_PROJECT.button(fleet, branch.repository, label="Change the check")
    return None
