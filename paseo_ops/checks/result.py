"""The result of a project's check on one commit."""

from dataclasses import dataclass
from enum import StrEnum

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
