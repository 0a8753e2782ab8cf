"""Counts the turn ends that came on the stream and are not in the journal yet, so that a snapshot can wait for them."""

import threading
import time

TIMEOUT = 0.25
"""The most seconds that a snapshot waits after a turn's end. A slow daemon can hold up the turn recorder."""


class Backlog:
    def __init__(self) -> None:
        self.heard = 0
        """How many turn ends have come on the stream so far."""
        self._heard_at = 0.0
        self._cleared = 0
        self._changed = threading.Condition()

    def add(self) -> None:
        self._heard_at = time.monotonic()
        self.heard += 1

    def clear(self, heard: int) -> None:
        """Reports the first `heard` ends as dealt with. Read that count before taking in the events."""
        with self._changed:
            self._cleared = heard
            self._changed.notify_all()

    def wait(self) -> None:
        """Waits for the journal to catch up. Without its last turn, a stopped or failed agent shows as a result."""
        heard = self.heard
        with self._changed:
            self._changed.wait_for(lambda: self._cleared >= heard, self._heard_at + TIMEOUT - time.monotonic())
