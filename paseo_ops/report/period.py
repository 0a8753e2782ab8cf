"""A span of whole days, on someone's calendar."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from paseo_ops.errors import Refusal

USUAL_DAYS = 7
YEARS = range(2000, 2100)


@dataclass(frozen=True)
class Period:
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
