"""Running a project's check on a checkout, when there is room, and telling whose fault a failure is."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from paseo_ops import clock
from paseo_ops.checks.model import CheckOutcome, CheckResult, Jobs
from paseo_ops.checks.process import POLL_SECONDS, Exit, run_command
from paseo_ops.checks.supervisor import CANNOT_START
from paseo_ops.fleet.progress import memory_hold
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.merge import Scratch, copy_ignored_files
from paseo_ops.git.repository import Repository
from paseo_ops.storage.settings import ProjectSettings
from paseo_ops.words import counted


class Checker:
    def __init__(self, fleet: Callable[[], Fleet], jobs: Jobs, scratch: Scratch) -> None:
        self._fleet = fleet
        self._jobs = jobs
        self._scratch = scratch
        self._lock = threading.Lock()
        self._running = 0
        self._passed: dict[tuple[str, str], bool] = {}
        """By command and tree, whether its latest run since the server started has passed."""

    def has_passed(self, project: ProjectSettings, tree: str) -> bool:
        stored = (run.delivery.check for _, run in self._fleet().runs.values())
        wanted = project.check, tree
        return self._passed.get(wanted, any(it and it.passed and (it.command, it.tree) == wanted for it in stored))

    def check(
        self,
        agent_id: str,
        project: ProjectSettings,
        checkout: Repository,
        baseline: str,
        unchanged: Callable[[], bool] = lambda: True,
    ) -> CheckResult | None:
        """Checks the checkout's commit, as part of the agent's job. If that fails, it checks the commit `baseline` too.

        Returns None if the result is void: the server is stopping, or the checkout did not stay `unchanged`.
        """
        commit = checkout.resolve("HEAD")
        result = CheckResult(CheckOutcome.CANCELLED, project.check, commit, checkout.tree(commit), clock.now())
        exit = self._run(agent_id, project, checkout, "Running the check", unchanged)
        if not exit or not unchanged():
            return result if self._jobs.is_cancelled(agent_id) else None
        limit = f"stopped at its limit of {counted(project.check_minutes, 'minute')}"
        result = replace(result, ending=limit if exit.code is None else f"exit code {exit.code}", output=exit.output)
        self._passed[project.check, result.tree] = exit.code == 0
        if exit.code == 0:
            return replace(result, outcome=CheckOutcome.PASSED, at=clock.now())
        if (on_base := self._baseline_exit(agent_id, project, checkout, baseline)) is None:
            return result if self._jobs.is_cancelled(agent_id) else None
        if exit.code in CANNOT_START:
            outcome = CheckOutcome.CANNOT_START if on_base.code in CANNOT_START else CheckOutcome.FAILED
        else:  # If the check cannot start on the base, the branch itself added the script that fails.
            outcome = CheckOutcome.FAILED if on_base.code in (0, *CANNOT_START) else CheckOutcome.BASE_FAILS
        return replace(result, outcome=outcome, at=clock.now())

    def _baseline_exit(
        self, agent_id: str, project: ProjectSettings, checkout: Repository, baseline: str
    ) -> Exit | None:
        if self.has_passed(project, tree := checkout.tree(baseline)):
            return Exit(0, "")
        stage = "It failed. Running it on the base, to see whether that fails too"
        self._jobs.report(agent_id, stage)
        with self._scratch.worktree(checkout, baseline) as scratch:
            copy_ignored_files(checkout, scratch)
            exit = self._run(agent_id, project, scratch, stage)
        if exit:
            self._passed[project.check, tree] = exit.code == 0
        return exit

    def _run(
        self,
        agent_id: str,
        project: ProjectSettings,
        checkout: Repository,
        stage: str,
        unchanged: Callable[[], bool] = lambda: True,
    ) -> Exit | None:
        def go_on(output: str, stage: str = stage) -> bool:
            self._jobs.report(agent_id, stage, output)
            return not (self._jobs.stopping or self._jobs.is_cancelled(agent_id)) and unchanged()

        while hold := self._take_slot():
            if not go_on("", hold):
                return None
            time.sleep(POLL_SECONDS)
        try:
            return run_command(project.check, checkout.directory, project.check_minutes * 60, go_on)
        finally:
            with self._lock:
                self._running -= 1

    def _take_slot(self) -> str | None:
        """Takes a slot for a check. If none is free, returns what the check waits for."""
        fleet = self._fleet()
        with self._lock:
            if self._running >= fleet.settings.max_checks:
                return "Waits for another check to end"
            if not (hold := memory_hold(fleet)):
                self._running += 1
            return hold and hold.removesuffix(".")
