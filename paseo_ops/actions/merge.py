"""Merging agents' branches into their base, one at a time, with the project's check on each merged result."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from paseo_ops.actions.checks import Checker
from paseo_ops.actions.review import BRANCH_MOVED, CleanUp, ReviewActions
from paseo_ops.actions.runner import Action, Actor
from paseo_ops.checks.model import CheckOutcome, CheckResult, Job, Jobs
from paseo_ops.errors import OpsError, Refusal
from paseo_ops.fleet.deliveries import project_of_run
from paseo_ops.fleet.inbox import news
from paseo_ops.fleet.review import Review, merge_obstacle
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.command import GitError
from paseo_ops.git.landing import trial_merge
from paseo_ops.git.merge import Scratch, commit_merge, copy_ignored_files, fast_forward
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.storage.settings import ProjectSettings
from paseo_ops.todos import sequence
from paseo_ops.words import counted


class MergePlan(NamedTuple):
    """What a person confirmed for one branch."""

    review: Review
    clean_up: CleanUp | None = None


class _CheckFailed(Refusal):
    def __init__(self, result: CheckResult, base: str) -> None:
        blames_the_merge = result.outcome == CheckOutcome.FAILED
        super().__init__(
            f"Merged with {base}, it fails the check ({result.ending})." if blames_the_merge else result.summary
        )
        self.result = result if result.outcome != CheckOutcome.CANCELLED else None


@dataclass(frozen=True)
class Merger:
    fleet: Callable[[], Fleet]
    reviews: ReviewActions
    checker: Checker
    jobs: Jobs
    scratch: Scratch
    acknowledged: KeyValueStore[datetime]
    _locks: dict[object, threading.Lock] = field(default_factory=dict)
    """A lock for each repository, held from the recheck until the base has moved."""
    _own_moves: dict[str, str] = field(default_factory=dict)
    """For each merge made here, the base's previous commit by its new one."""

    def project(self, review: Review) -> ProjectSettings:
        todo_run = (fleet := self.fleet()).runs.get(review.agent_id)
        if todo_run and todo_run.run.branch:
            return project_of_run(fleet, todo_run.run)
        return fleet.settings.project(str(review.repository.main().directory))

    def will_check(self, review: Review) -> bool:
        """Whether merging this branch now would run the check, and so can take minutes."""
        project = self.project(review)
        tree = trial_merge(review.repository, review.base.tip, review.branch.commit, review.squash).tree
        return bool(project.check) and not self.checker.has_passed(project, tree)

    def in_order(self, agent_ids: Sequence[str]) -> list[str]:
        """Sorts agents for merging: each after the todos that it comes after or builds on, otherwise as given."""
        fleet = self.fleet()

        def depth(agent_id: str) -> int:
            if not (todo_run := fleet.runs.get(agent_id)):
                return 0
            below = {todo.id for todo, _ in sequence.stack(fleet.todos, todo_run.run)}
            return len(below.union(sequence.earlier(fleet.todos, todo_run.todo)))

        return sorted(agent_ids, key=depth)

    def merge(self, plan: MergePlan) -> Action:
        def run(actor: Actor) -> str:
            if not self._begin(plan):
                raise Refusal("Its check or its merge is still running. Nothing was merged.")
            return self._finish(plan)

        return Action("Merge", plan.review.agent_id, plan.review.title, run)

    def merge_several(self, plans: Sequence[MergePlan]) -> list[Action]:
        """Actions to run in order. The first shows every merge as waiting, and a failed merge stops no other."""
        begun: set[str] = set()

        def announce(actor: Actor) -> str:
            begun.update(plan.review.agent_id for plan in plans if self._begin(plan))
            return f"Merging {counted(len(plans), 'branch', 'branches')}."

        def step(plan: MergePlan) -> Action:
            single = self.merge(plan)

            def run(actor: Actor) -> str:
                return self._finish(plan) if single.target_id in begun else single.run(actor)

            return replace(single, run=run)

        titles = "; ".join(plan.review.title for plan in plans)
        return [Action("Start merging", "merges", titles, announce), *map(step, plans)]

    def _begin(self, plan: MergePlan) -> bool:
        return self.jobs.begin(plan.review.agent_id, Job("merge", plan.review.branch.commit))

    def _finish(self, plan: MergePlan) -> str:
        review, failure, check = plan.review, "", None
        try:
            with self._locks.setdefault(review.repository.common_dir, threading.Lock()):
                commit = self._land(review)
            outcome = f"Merged {review.branch.name} into {review.base.name}, which is now at {commit[:7]}."
            try:
                return f"{outcome} {self._follow_up(plan)}".strip()
            except OpsError as error:  # The merge succeeded, so this error is only a remark.
                return f"{outcome} It was not cleaned up. {error}" if plan.clean_up else f"{outcome} {error}"
        except OpsError as error:
            failure, check = str(error), error.result if isinstance(error, _CheckFailed) else None
            kind = Refusal if isinstance(error, Refusal) else OpsError
            raise kind(f"{failure} Nothing was merged.") from None
        finally:
            self.jobs.end(review.agent_id, failure, check)

    def _land(self, as_shown: Review) -> str:
        agent_id, project = as_shown.agent_id, self.project(as_shown)
        self.jobs.report(agent_id, "Merging")
        review = self._rechecked(as_shown)
        with self.scratch.worktree(review.repository, review.base.tip) as scratch:
            try:
                commit = commit_merge(scratch, review.branch, review.base, review.repository, review.squash)
            except GitError as error:
                raise Refusal(f"Git or one of its hooks refused the merge.\n{error}\n") from None
            if project.check and not self.checker.has_passed(project, scratch.tree(commit)):
                copy_ignored_files(review.repository, scratch)
                if not (result := self.checker.check(agent_id, project, scratch, review.base.tip)):
                    raise Refusal("The check was cut off.")
                if not result.passed:
                    raise _CheckFailed(result, review.base.name)
            self._rechecked(review)  # Hooks and the check can take minutes.
            fast_forward(review.repository, review.base, commit)
        self._own_moves[commit] = review.base.tip
        return commit

    def _rechecked(self, as_shown: Review) -> Review:
        """Reads the review again, and refuses if it changed. The base may have moved only by merges made here."""
        if self.jobs.stopping or self.jobs.is_cancelled(as_shown.agent_id):
            raise Refusal("paseo-ops is stopping." if self.jobs.stopping else "The merge was cancelled.")
        now = self.reviews.branches.review(as_shown.agent_id)
        if now.branch != as_shown.branch:
            raise Refusal(BRANCH_MOVED)
        tip = now.base.tip
        while tip != as_shown.base.tip and tip in self._own_moves:
            tip = self._own_moves[tip]
        if (now.base.name, tip) != (as_shown.base.name, as_shown.base.tip):
            raise Refusal(f"{as_shown.base.name} has moved since you looked. Look again.")
        if obstacle := merge_obstacle(self.fleet(), now):
            raise Refusal(obstacle)
        return now

    def _follow_up(self, plan: MergePlan) -> str:
        agent_id, fleet = plan.review.agent_id, self.fleet()
        remarks = []
        if unpushed := self.reviews.branches.review(agent_id).unpushed:
            remarks.append(f"It is {counted(unpushed, 'commit')} ahead of origin: nothing was pushed.")
        if (agent := fleet.agents.get(agent_id)) and (item := news(fleet, agent)) and item.kind == "result":
            self.acknowledged.update({agent_id: item.since}, even_unsaved=True)  # Whoever merges a result has read it.
        if plan.clean_up:
            self.jobs.report(agent_id, "Cleaning up")
            remarks.append(self.reviews.remove_worktree(plan.clean_up))
        return " ".join(remarks)
