"""The server's one memory sampler, which decides when to scan."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from paseo_ops.loop import Loop
from paseo_ops.memory.model import Sample
from paseo_ops.memory.scanner import MIN_CPU_WINDOW, Scanner

LISTING_SHARE = 0.02
"""The share of one core for listing processes. With the meter's share, it is the sampler's whole budget."""
MIN_PAUSE = 0.25


@dataclass
class Sampler:
    """Scans at start, then every `interval()` seconds, or less often if that is costly. With 0, only on request."""

    scanner: Scanner
    daemon_pid: Callable[[], int | None]
    interval: Callable[[], int]
    on_change: Callable[[], None]

    def __post_init__(self) -> None:
        self.latest: Sample | None = None
        self.loop = Loop("memory-sampler", self._step)
        self._lock = threading.Lock()
        self._scanned_at = 0.0
        self._hurried = False

    def hurry(self) -> None:
        """Brings the next regular scan forward, as far as the budget allows."""
        self._hurried = True
        self.loop.wake()

    def fresh(self) -> Sample:
        return self._scan(self.interval())

    def fresh_with_cpu(self) -> Sample:
        """A new sample with the last minute's CPU use. If no earlier scan is that recent, it takes a second."""
        sample = self._scan(0)
        if any(instance.cpu is None for instance in sample.instances.values()):
            time.sleep(MIN_CPU_WINDOW)
            sample = self._scan(0)
        return sample

    def _scan(self, interval: int) -> Sample:
        with self._lock:
            self._hurried = False
            self.latest = sample = self.scanner.scan(self.daemon_pid(), interval)
            self._scanned_at = time.monotonic()
        self.on_change()
        return sample

    def _step(self) -> float | None:
        if self.latest is None or 0 < self._pause() <= time.monotonic() - self._scanned_at:
            self.fresh()
        return self._scanned_at + pause - time.monotonic() if (pause := self._pause()) else None

    def _pause(self) -> float:
        interval = self.interval()
        return interval and max(MIN_PAUSE if self._hurried else interval, self.scanner.listing_cost / LISTING_SHARE)
