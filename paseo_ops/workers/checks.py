"""Runs the project's check on each delivery's commit, and lets the result decide whether the todo is delivered."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from paseo_ops import clock
from paseo_ops.actions.branches import Branches
from paseo_ops.actions.checks import Checker
from paseo_ops.checks.model import CheckOutcome, CheckResult, Job, Jobs
from paseo_ops.errors import OpsError
from paseo_ops.fleet import deliveries
from paseo_ops.fleet.review import at_work_in
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.command import GitError
from paseo_ops.git.diff import status, uncommitted_paths
from paseo_ops.git.repository import Repository
from paseo_ops.loop import Loop
from paseo_ops.todos import checklist
from paseo_ops.todos.model import AWAITS_CHECK, CLAIMS, DELIVERIES, Branch, Run, Todo, TodoRun
from paseo_ops.todos.status import Event, transition
from paseo_ops.todos.store import TodoStore

log = logging.getLogger(__name__)

RETRY_SECONDS = 2.0
"""The pause after a check that gave no result, which prevents a busy loop."""
MAX_ATTEMPTS = 3
"""Tries per commit and turn. A command that rewrites and restores tracked files would restart for ever."""


@dataclass
class CheckWorker:
    fleet: Callable[[], Fleet]
    todos: TodoStore
    branches: Branches
    checker: Checker
    jobs: Jobs

    def __post_init__(self) -> None:
        self.loop = Loop("checks", self._step, rest=0.1, last_step=self._join)
        self._threads: list[threading.Thread] = []
        self._attempts = Counter[object]()

    def _step(self) -> None:
        fleet = self.fleet()
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        for todo, run in fleet.newest_runs if fleet.daemon.connected else ():
            if run.branch and run.agent_id:
                waits = run.status in AWAITS_CHECK or deliveries.check_is_due(fleet, run)
                if waits and not fleet.has_job(run.agent_id) and not at_work_in(fleet, run.launch.directory):
                    self._advance(fleet, TodoRun(todo, run), run.agent_id, run.branch)

    def _advance(self, fleet: Fleet, todo_run: TodoRun, agent_id: str, branch: Branch) -> None:
        todo, run = todo_run
        if (after := _with_verdict(fleet, todo, run, branch)) != todo:
            self.todos.change(todo.id, lambda now: after if now == todo else now)
        elif deliveries.check_is_due(fleet, run) and self.jobs.begin(agent_id, Job("check", branch.commit)):
            self._threads.append(
                threading.Thread(target=self._job, args=(todo_run, agent_id), name="check", daemon=True)
            )
            self._threads[-1].start()

    def _job(self, todo_run: TodoRun, agent_id: str) -> None:
        try:
            result = self._check(todo_run.run, agent_id)
            self.branches.refresh([todo_run])
            if result:
                self.todos.change(todo_run.todo.id, lambda todo: self._with_result(todo, todo_run.run.id, result))
            elif not self.jobs.stopping:
                self.jobs.report(agent_id, "Its worktree has changed, so the check starts again")
                time.sleep(RETRY_SECONDS)
        except OpsError as error:
            log.warning("The result of a check was not saved: %s", error)
            time.sleep(RETRY_SECONDS)
        finally:
            self.jobs.end(agent_id)

    def _check(self, run: Run, agent_id: str) -> CheckResult | None:
        """Runs the check in the run's worktree. Returns None if the result is void and the check must run again."""
        fleet, branch = self.fleet(), run.branch
        project, turn = deliveries.project_of_run(fleet, run), fleet.latest_turns.get(agent_id)
        if not (branch and branch.state):
            return None

        def unchanged() -> bool:
            """Whether the check still applies. Untracked files count only at the end: checks make temporary ones."""
            now = self.fleet()
            todo_run = now.runs.get(agent_id)
            if not (todo_run and todo_run.run.status in CLAIMS and deliveries.needs_check(now, todo_run.run)):
                return False
            if (deliveries.project_of_run(now, run), now.latest_turns.get(agent_id)) != (project, turn):
                return False
            if at_work_in(now, worktree.directory) or worktree.resolve("HEAD") != branch.commit:
                return False
            return all(code == "??" for code, _ in status(worktree))

        def cannot_start(cause: str, output: str = "") -> CheckResult:
            return CheckResult(CheckOutcome.CANNOT_START, project.check, branch.commit, "", clock.now(), cause, output)

        try:
            worktree = Repository.containing(run.launch.directory)
            baseline = worktree.resolve(branch.state.fork) or worktree.base(branch.base).tip
            was_clean = not uncommitted_paths(worktree)
            result = self.checker.check(agent_id, project, worktree, baseline, unchanged) if was_clean else None
            if not was_clean or uncommitted_paths(worktree):
                return result if result and result.outcome == CheckOutcome.CANCELLED else None
        except GitError as error:
            return cannot_start("git failed", str(error))
        if result or self.jobs.stopping:
            return result
        self._attempts[attempt := (run.id, run.cursor.turns, branch.commit, project.check)] += 1
        return None if self._attempts[attempt] % MAX_ATTEMPTS else cannot_start("it keeps changing tracked files")

    def _with_result(self, todo: Todo, run_id: str, result: CheckResult) -> Todo:
        """Stores a result. A failure also reopens a delivered todo, whose branch had moved or was never checked."""
        if not (run := todo.find_run(run_id)) or not run.branch or run.branch.commit != result.commit:
            return todo
        delivery = run.delivery.replace(check=result)
        if delivery.passed_first_time is None and result.outcome in (CheckOutcome.PASSED, CheckOutcome.FAILED):
            delivery = delivery.replace(passed_first_time=result.passed)
        run = run.replace(delivery=delivery)
        if todo.run and todo.run.id == run_id and not result.passed:
            todo = todo.replace(completed_at=None) if run.status in DELIVERIES else todo
            run = transition(run, Event.CHECK_NOT_PASSED, result.summary)
        return todo.with_run(run)

    def _join(self) -> None:
        for thread in self._threads:
            thread.join()


def _with_verdict(fleet: Fleet, todo: Todo, run: Run, branch: Branch) -> Todo:
    """Advances a run that waits for its check, by what is known of its branch now."""
    if run.status not in AWAITS_CHECK:
        return todo
    result = deliveries.check_result(fleet, run)
    if not deliveries.needs_check(fleet, run) or (result and result.passed and not branch.obstacle):
        return checklist.settle(todo.with_run(transition(run, Event.CHECK_PASSED)))
    if obstacle := branch.obstacle if result else deliveries.check_obstacle(branch):
        return todo.with_run(transition(run, Event.CHECK_NOT_PASSED, f"The check cannot run. {obstacle}"))
    return todo.with_run(
        transition(run, Event.CHECK_NOT_PASSED, result.summary) if result else transition(run, Event.CHECK_DUE)
    )
