"""What every part yields, and the statistics that they share."""

import time
from collections.abc import Callable, Sequence
from statistics import median, quantiles
from typing import NamedTuple

WINDOW = 60
"""Seconds: one backstop listing and six samples."""


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    limit: float | None
    """None for one that is only there to compare with."""
    baseline: float | None = None


def timed(call: Callable[[], object], times: int) -> float:
    """The median, in seconds, after one call to warm up."""
    seconds = []
    for _ in range(1 + times):
        began = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - began)
    return median(seconds[1:])


def p95(values: Sequence[float]) -> float:
    return quantiles(values, n=20, method="inclusive")[-1]
