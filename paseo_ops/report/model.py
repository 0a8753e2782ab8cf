"""A report's period, and the finished report in plain values."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from enum import StrEnum
from typing import NamedTuple

from paseo_ops.errors import Refusal
from paseo_ops.git.landing import Landing
from paseo_ops.todos.model import Run, Todo

USUAL_DAYS = 7
YEARS = range(2000, 2100)


@dataclass(frozen=True)
class Period:
    """A span of whole days, on someone's calendar."""

    first: date
    last: date
    """The last day, inclusive."""
    zone: tzinfo | None = None
    """The time zone, or None for this host's."""

    def __post_init__(self) -> None:
        if self.first > self.last:
            raise Refusal(f"The period starts on {self.first}, after its end on {self.last}.")

    @classmethod
    def read(cls, first: str | None, last: str | None, now: datetime, zone: tzinfo | None = None) -> "Period":
        """Parses a period from two optional dates. By default it ends today and is a week long."""
        end = _day(last) if last else now.astimezone(zone).date()
        return cls(_day(first) if first else end - timedelta(USUAL_DAYS - 1), end, zone)

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(count) for count in range((self.last - self.first).days + 1)]

    @property
    def start(self) -> float:
        return self.midnight(self.first)

    @property
    def end(self) -> float:
        return self.midnight(self.last + timedelta(1))

    def midnight(self, day: date) -> float:
        return datetime.combine(day, time(), self.zone).timestamp()

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def _day(text: str) -> date:
    try:
        if (day := date.fromisoformat(text.strip())).year in YEARS:
            return day
    except ValueError:
        pass
    raise Refusal(f"“{text[:40]}” is not a day of this century, written like 2026-03-01.")


class Result(StrEnum):
    """Where a todo stood when the period ended."""

    DELIVERED = "delivered"
    BLOCKED = "blocked"
    FAILED = "failed"
    OPEN = "open"
    DONE_BY_HAND = "done_by_hand"
    DONE_EARLIER = "done_earlier"
    DELETED = "deleted"
    """These last two are listed only if their agents worked in the period."""

    @property
    def label(self) -> str:
        return "Still open" if self == Result.OPEN else self.replace("_", " ").capitalize()


HEADLINE = (Result.DELIVERED, Result.BLOCKED, Result.FAILED, Result.OPEN)


class Effort(NamedTuple):
    turns: int = 0
    unpriced: int = 0
    """Turns whose cost is unknown."""
    dollars: float = 0.0
    working: float = 0.0
    waiting: float = 0.0
    """The time spent waiting for a person, in seconds like `working`."""
    untimed: int = 0
    """Turns whose length is unknown."""

    @property
    def cost(self) -> float | None:
        """The cost in dollars, or None if no turn reported one."""
        return None if self.unpriced == self.turns else self.dollars


class Deliveries(NamedTuple):
    """What has become, by now, of the runs on a branch of their own that reported DONE in the period."""

    checked: int = 0
    passed_first_time: int = 0
    sent_back: int = 0
    merged: int = 0
    discarded: int = 0

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Deliveries":
        return cls(
            sum(run.delivery.passed_first_time is not None for run in runs),
            sum(bool(run.delivery.passed_first_time) for run in runs),
            sum(run.delivery.sent_back > 0 for run in runs),
            sum(run.landing == Landing.MERGED for run in runs),
            sum(run.landing == Landing.DISCARDED for run in runs),
        )


class ReportGroup(NamedTuple):
    name: str
    results: Counter[Result]
    effort: Effort
    deliveries: Deliveries = Deliveries()


class TodoLine(NamedTuple):
    todo: Todo
    run: Run | None
    """The todo's newest run when the period ended."""
    project: str
    result: Result
    effort: Effort

    @property
    def reason(self) -> str:
        """Why the todo is blocked or has failed, unless its run has moved on since the period."""
        run = self.run
        return run.note or "" if run and run.status.value == self.result.value != Result.DELIVERED else ""

    @property
    def landing(self) -> str:
        """The branch's landing as of now, not as of the period's end."""
        return (self.run.landing or "") if self.run else ""


class ProjectDayCost(NamedTuple):
    day: date
    project: str
    dollars: float


@dataclass(frozen=True)
class Report:
    period: Period
    total: ReportGroup
    projects: list[ReportGroup]
    models: list[ReportGroup]
    todos: list[TodoLine]
    days: list[ProjectDayCost]
    project_names: dict[str, str]
    """Display names, by directory."""
    outside_todos: Effort
    """The effort of the agents that served no todo."""
    journal_begins: datetime | None
    """When the oldest turn that is kept ended."""
