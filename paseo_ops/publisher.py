"""Turns changes into numbered snapshots."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop

TICK_SECONDS = 30.0
"""The longest time between snapshots, for rules that depend on time alone."""


@dataclass(frozen=True)
class Published:
    fleet: Fleet
    revision: int


class Publisher:
    """Publishes at most every 100 ms."""

    def __init__(self, build: Callable[[], Fleet]) -> None:
        self.loop = Loop("publisher", self._step, rest=0.1)
        self.listeners: set[Callable[[], None]] = set()
        self._build = build
        self._lock = threading.Lock()
        self._latest: Published | None = None

    @property
    def latest(self) -> Published:
        return self._latest or self.publish()

    def publish(self) -> Published:
        """Publishes a snapshot now. A person's action calls it, so that their page shows the change at once."""
        with self._lock:
            revision = self._latest.revision + 1 if self._latest else 1
            self._latest = latest = Published(self._build(), revision)
        self._tell_listeners()
        return latest

    def announce_trouble(self) -> None:
        """Redraws the banners without a new snapshot, since making one may be what fails."""
        with self._lock:
            if latest := self._latest:
                self._latest = Published(latest.fleet, latest.revision + 1)
        self._tell_listeners()

    def _tell_listeners(self) -> None:
        for listener in list(self.listeners):
            listener()

    def _step(self) -> float:
        self.publish()
        return TICK_SECONDS
