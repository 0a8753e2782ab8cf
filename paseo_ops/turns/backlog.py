"""Ends of turns that have been heard and are not in the journal yet."""

import threading
import time

TIMEOUT = 0.25
"""Seconds after an end for which it is waited for. The follower may be held up by a slow daemon."""


class Backlog:
    def __init__(self) -> None:
        self.heard = 0
        """How many so far."""
        self._heard_at = 0.0
        self._cleared = 0
        self._changed = threading.Condition()

    def add(self) -> None:
        self._heard_at = time.monotonic()
        self.heard += 1

    def clear(self, heard: int) -> None:
        """`heard` is as it was before the events that are now dealt with were taken in."""
        with self._changed:
            self._cleared = heard
            self._changed.notify_all()

    def wait(self) -> None:
        """A record at rest, without the turn that has just ended, would show a stop or a failure as a result."""
        heard = self.heard
        with self._changed:
            self._changed.wait_for(lambda: self._cleared >= heard, self._heard_at + TIMEOUT - time.monotonic())
