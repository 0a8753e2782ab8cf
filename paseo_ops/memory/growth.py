"""How fast each instance is growing."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from paseo_ops.memory.model import Owner

WINDOW = 60.0
SHORTEST_HALF = 9.0
"""Scans come close together around an action, and say nothing of a trend."""
LONGEST_WINDOW = 900.0


class _Sizes(NamedTuple):
    at: float
    of: Mapping[Owner, int]


class Growth:
    def __init__(self) -> None:
        self._earlier: deque[_Sizes] = deque()

    def rates(self, now: float, sizes: Mapping[Owner, int]) -> dict[Owner, float]:
        """Bytes a second over the last minute, or the last three scans if they are further apart.

        It is the slower of the window's two halves, so that one step up, such as a compiler starting, is no trend.
        """
        earlier = self._earlier
        while earlier and now - earlier[0].at > (WINDOW + 5 if len(earlier) > 2 else LONGEST_WINDOW):
            earlier.popleft()
        rates = {}
        if earlier:
            first = earlier[0]
            middle = min(earlier, key=lambda each: abs(each.at - (first.at + now) / 2))
            if min(middle.at - first.at, now - middle.at) >= SHORTEST_HALF:
                rates = {
                    owner: min(
                        (middle.of[owner] - first.of[owner]) / (middle.at - first.at),
                        (size - middle.of[owner]) / (now - middle.at),
                    )
                    for owner, size in sizes.items()
                    if owner in first.of and owner in middle.of
                }
        earlier.append(_Sizes(now, sizes))
        return rates
