"""Wall time, always with a zone. Intervals are measured with `time.monotonic`, which cannot jump."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator

EPOCH = datetime.fromtimestamp(0, UTC)

Moment = Annotated[datetime, AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC))]
"""A time read from outside. One with no zone counts as UTC, so that any two can be compared."""


def now() -> datetime:
    return datetime.now(UTC)
