"""A check's result, and the checks and merges that are under way, for pages to show and people to cancel."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Literal

from paseo_ops import clock
from paseo_ops.clock import Moment


class CheckOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    BASE_FAILS = "base_fails"
    """The check failed, and fails without the branch's work too."""
    CANNOT_START = "cannot_start"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class CheckResult:
    outcome: CheckOutcome
    command: str
    commit: str
    tree: str
    at: Moment
    ending: str = ""
    """How the command ended, such as "exit code 1"."""
    output: str = ""
    """The end of the command's output."""

    @property
    def passed(self) -> bool:
        return self.outcome == CheckOutcome.PASSED

    @property
    def summary(self) -> str:
        """The outcome in one sentence, without the command or its output, so it is safe for viewers."""
        return {
            CheckOutcome.PASSED: "The check passed.",
            CheckOutcome.FAILED: f"The check failed ({self.ending}).",
            CheckOutcome.BASE_FAILS: f"The check failed ({self.ending}), but it fails without this work too.",
            CheckOutcome.CANNOT_START: f"The check cannot start ({self.ending}). Correct its command in Settings.",
            CheckOutcome.CANCELLED: "The check was cancelled.",
        }[self.outcome]


@dataclass(frozen=True)
class Job:
    kind: Literal["check", "merge"]
    commit: str
    stage: str = "Waits for its turn"
    output: str = ""
    started_at: datetime = field(default_factory=clock.now)
    cancelled: bool = False
    failure: str = ""
    """Why a merge failed or was refused. Such a job has ended, and is kept until its agent's next one."""
    failed_check: CheckResult | None = None
    """The check on the merged result, if that caused the failure."""


class Jobs:
    """The jobs by agent id. Each agent has one at a time."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.items: Mapping[str, Job] = {}
        self.stopping = False
        """Set when the server stops. Every job then ends with no result."""
        self._on_change = on_change
        self._lock = threading.Lock()

    def begin(self, agent_id: str, job: Job) -> bool:
        """Registers a job. Returns False if the agent already has one under way."""
        with self._lock:
            if (other := self.items.get(agent_id)) and not other.failure:
                return False
            self.items = {**self.items, agent_id: job}
        self._on_change()
        return True

    def report(self, agent_id: str, stage: str, output: str = "") -> None:
        self._change(agent_id, lambda job: replace(job, stage=stage, output=output))

    def cancel(self, agent_id: str) -> None:
        self._change(agent_id, lambda job: replace(job, cancelled=True))

    def end(self, agent_id: str, failure: str = "", check: CheckResult | None = None) -> None:
        output = check.output if check else ""
        self._change(
            agent_id, lambda job: replace(job, failure=failure, output=output, failed_check=check) if failure else None
        )

    def is_cancelled(self, agent_id: str) -> bool:
        return agent_id in self.items and self.items[agent_id].cancelled

    def stop(self) -> None:
        self.stopping = True

    def _change(self, agent_id: str, edit: Callable[[Job], Job | None]) -> None:
        with self._lock:
            if not (before := self.items.get(agent_id)) or (after := edit(before)) == before:
                return
            self.items = {key: job for key, job in {**self.items, agent_id: after}.items() if job}
        self._on_change()
