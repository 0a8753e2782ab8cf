"""A finished turn, as the journal keeps it."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import NamedTuple

MAX_LAST_MESSAGE = 20_000
MAX_PROMPT = 20_000
REVIEW_OPENING, CHECK_OPENING = "I have reviewed your changes.", "Your branch fails the project's check"
"""How our messages begin that quote code or a check's output."""


def without_quoted_code(prompt: str) -> str:
    """A prompt as a viewer may read it. The journal keeps only this, since viewers can search it."""
    if not prompt.startswith((REVIEW_OPENING, CHECK_OPENING)):
        return prompt
    return prompt.partition("\n")[0] + " […]"


class TurnOutcome(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    STOPPED = "stopped"
    """Someone stopped it, interrupted it with a message, or closed its agent."""
    CUT_OFF = "cut_off"
    """The agent lost its runtime, as in a restart of the daemon."""
    UNKNOWN = "unknown"
    """The turn ended unseen, and nothing shows that it failed. History cannot tell a stop from a completion."""

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class Cause(StrEnum):
    """Why a turn failed."""

    LIMIT = "limit"
    OVERLOADED = "overloaded"
    NO_CREDIT = "no_credit"
    BAD_KEY = "bad_key"
    OTHER = "other"


class DayCost(NamedTuple):
    """What the turns that ended on one day of the host's calendar cost."""

    day: date
    dollars: float = 0.0
    unpriced: tuple[str, ...] = ()
    """The providers that finished a turn on that day and reported no cost for any."""


@dataclass(frozen=True, slots=True)
class Turn:
    agent_id: str
    outcome: TurnOutcome
    started_at: datetime
    ended_at: datetime
    """Start and end are on the daemon's clock. For a turn that ended unseen they are the best that is known."""
    server_id: str = ""
    error: str | None = None
    cause: Cause | None = None
    resets_at: datetime | None = None
    """When the usage limit that failed the turn resets, if the provider said."""
    prompt: str = ""
    """The start of what a person wrote in the turn. Empty if that is not known."""
    last_message: str = ""
    """The end of the last thing that the agent said."""
    messages: tuple[str, ...] = ()
    """The last few messages, after any earlier ones that may hold a marker. `latest` and `of_agent` leave them out."""
    watched: bool = False
    """Whether the turn's start came on the stream."""
    prompted: bool = False
    """Whether a person's message began the turn, rather than another agent or the end of a background job."""
    cost: float | None = None
    """The provider's running total for the agent, in dollars, when the turn ended."""
    cost_before: float | None = None
    """The running total before the turn: 0 for an agent's first turn, and None if the journal lacks its past."""
    last_command_failed: bool = False
    """Whether the turn's last shell command ended in an error."""
    requests: int = 0
    waited: float = 0.0
    """Seconds for which at least one of its requests was pending."""
    agent_name: str = ""
    parent_id: str = ""
    provider: str = ""
    model: str = ""
    workspace_id: str = ""
    workspace: str = ""
    project: str = ""
    """The seven fields above are as they were at the time, so that a report needs no daemon. `workspace` is a label."""
    id: int = 0
    """Given by the journal, in the order of writing."""

    @property
    def spent(self) -> float | None:
        """What the turn itself cost, if that is known. Every sum of cost is made of these."""
        return None if self.cost is None or self.cost_before is None else self.cost - self.cost_before

    @property
    def replies(self) -> tuple[str, ...]:
        """All that is kept of what the agent said. An imported turn has only its last message."""
        return self.messages or (self.last_message,)
