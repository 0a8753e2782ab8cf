"""Wall time, always with a zone. Intervals are measured with `time.monotonic`, which cannot jump."""

import time
from datetime import UTC, datetime
from typing import Annotated

import psutil
from pydantic import AfterValidator

EPOCH = datetime.fromtimestamp(0, UTC)

Moment = Annotated[datetime, AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC))]
"""A time read from outside. One with no zone counts as UTC, so that any two can be compared."""


def now() -> datetime:
    return datetime.now(UTC)


def awake() -> float:
    """Seconds since the host started, without its sleep. That is what the monotonic clock counts on Linux and macOS."""
    return time.monotonic()


def slept() -> float:
    """Seconds for which the host has slept since it started."""
    return max(0.0, time.time() - psutil.boot_time() - time.monotonic())
