"""Slows password guessing, by address."""

import time
from collections import OrderedDict
from collections.abc import Callable

FREE_FAILURES = 5
LONGEST_WAIT = 300.0
FORGOTTEN_AFTER = 3_600.0
ADDRESSES_KEPT = 10_000


class Throttle:
    """Exponential backoff. A success resets nothing, or a viewer could sign in between guesses at the password."""

    def __init__(self, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._monotonic = monotonic
        self._failures: OrderedDict[str, tuple[int, float]] = OrderedDict()

    def wait(self, address: str) -> float:
        """Seconds until this address may try again."""
        count, at = self._failures.get(address, (0, 0.0))
        if count < FREE_FAILURES:
            return 0.0
        return max(0.0, at + min(LONGEST_WAIT, 5.0 * 2 ** min(count - FREE_FAILURES, 10)) - self._monotonic())

    def failed(self, address: str) -> None:
        now = self._monotonic()
        count, at = self._failures.pop(address, (0, now))
        self._failures[address] = (count + 1 if now - at < FORGOTTEN_AFTER else 1, now)
        if len(self._failures) > ADDRESSES_KEPT:
            self._failures.popitem(last=False)
