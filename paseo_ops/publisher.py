"""Turns changes into numbered snapshots."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop

Topic = Literal["fleet", "summary", "trouble", "sample", "activity", "settings"]
TICK_SECONDS = 30.0
"""For rules that depend on time alone."""


@dataclass(frozen=True)
class Published:
    fleet: Fleet
    revisions: Mapping[Topic, int]
    """For each topic, the revision at which it last changed."""


class Publisher:
    """Publishes at most every 100 ms. A topic moves on only when the value that `topics` gives for it differs."""

    def __init__(self, build: Callable[[], Fleet], topics: Callable[[Fleet], Mapping[Topic, object]]) -> None:
        self.loop = Loop("publisher", self._step, rest=0.1)
        self.listeners: set[Callable[[], None]] = set()
        self._build = build
        self._topics = topics
        self._values: Mapping[Topic, object] = {}
        self._lock = threading.Lock()
        self._latest: Published | None = None

    @property
    def latest(self) -> Published:
        return self._latest or self.publish()

    def publish(self) -> Published:
        """Called directly after a person's action, so that their page shows it at once."""
        with self._lock:
            fleet = self._build()
            values = self._topics(fleet)
            before = self._latest.revisions if self._latest else {}
            revision = before.get("fleet", 0) + 1
            revisions = {
                topic: before[topic] if topic in before and value == self._values[topic] else revision
                for topic, value in values.items()
            }
            self._values = values
            self._latest = latest = Published(fleet, {**revisions, "fleet": revision})
        self._tell_listeners()
        return latest

    def announce_trouble(self) -> None:
        """Redraws the banners without a new snapshot, since making one may be what fails."""
        with self._lock:
            if latest := self._latest:
                revision = latest.revisions["fleet"] + 1
                self._latest = Published(latest.fleet, {**latest.revisions, "fleet": revision, "trouble": revision})
        self._tell_listeners()

    def _tell_listeners(self) -> None:
        for listener in list(self.listeners):
            listener()

    def _step(self) -> float:
        self.publish()
        return TICK_SECONDS
