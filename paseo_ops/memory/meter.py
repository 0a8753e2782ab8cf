"""Each process's figures, within a budget: exact where that can be afforded, and otherwise estimated."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from paseo_ops.memory.model import Figures, Process, ProcessKey
from paseo_ops.memory.system import System, Unmeasured

CPU_SHARE = 0.02
"""The share of one core to spend on exact readings."""
MAX_CREDIT = 0.6
"""CPU seconds of that share that can be saved up, for a first scan or a burst of new processes."""
MAX_SECONDS = 2.0
"""The most wall time for one scan's exact readings, since an action may be waiting for the scan."""
REREAD_EVERY = 30
"""An unchanged process is reread after this many scans: its share also moves when others map or drop its pages."""


class MemoryReading(NamedTuple):
    figures: Figures
    estimated: bool


class _ProcessState(NamedTuple):
    """What is cheap to know of a process. While it stays the same, so do the exact figures."""

    footprint: tuple[int, int]
    siblings: int
    """A hash of the owner's processes. A fork or an exit changes the others' shares, but not their cheap figures."""


@dataclass(frozen=True)
class _Attempt:
    scan: int
    state: _ProcessState
    exact: Figures | None = None
    """None if the exact reading raised Unmeasured."""
    estimate: Figures | None = None
    """The estimate made at the same moment as the exact reading."""


class Meter:
    def __init__(self, system: System, monotonic: Callable[[], float], cpu_time: Callable[[], float]) -> None:
        self._system = system
        self._monotonic = monotonic
        self._cpu_time = cpu_time
        self._attempts: dict[ProcessKey, _Attempt] = {}
        self._scan = 0
        self._credit, self._credited_at = MAX_CREDIT, monotonic()

    def read(self, groups: Iterable[dict[ProcessKey, Process]]) -> dict[ProcessKey, MemoryReading]:
        """A reading of each process that is still alive."""
        self._scan += 1
        states: dict[Process, _ProcessState] = {}
        for group in groups:
            siblings = hash(frozenset(group))
            states |= {process: _ProcessState(process.footprint, siblings) for process in group.values()}
        self._attempts = {each.key: self._attempts[each.key] for each in states if each.key in self._attempts}
        self._measure({process: now for process, now in states.items() if self._is_due(process, now)})
        return {each.key: found for each, now in states.items() if (found := self._reading(each, now))}

    def _is_due(self, process: Process, state: _ProcessState) -> bool:
        last = self._attempts.get(process.key)
        if last is None or (self._scan + process.pid) % REREAD_EVERY == 0:
            return True
        return last.exact is not None and last.state != state

    def _measure(self, due: dict[Process, _ProcessState]) -> None:
        """Takes exact readings until the budget is spent: the longest unread first, and among equals the largest."""

        def place(process: Process) -> tuple[int, int]:
            last = self._attempts.get(process.key)
            return last.scan if last else 0, -process.footprint[0]

        began = self._monotonic()
        self._credit = min(MAX_CREDIT, self._credit + CPU_SHARE * (began - self._credited_at))
        self._credited_at = began
        for process in sorted(due, key=place):
            if self._credit <= 0 or self._monotonic() - began > MAX_SECONDS:
                break
            spent_before = self._cpu_time()
            try:
                if exact := self._system.figures(process):
                    self._attempts[process.key] = _Attempt(
                        self._scan, due[process], exact, self._system.estimate(process)
                    )
                else:
                    self._attempts.pop(process.key, None)
            except Unmeasured:
                self._attempts[process.key] = _Attempt(self._scan, due[process])
            self._credit -= self._cpu_time() - spent_before

    def _reading(self, process: Process, state: _ProcessState) -> MemoryReading | None:
        last = self._attempts.get(process.key)
        if last and last.exact and last.state == state:
            return MemoryReading(last.exact, False)
        if not (estimate := self._system.estimate(process)):
            return None
        if last and last.exact and last.estimate:
            estimate = _moved(last.exact, last.estimate, estimate)
        return MemoryReading(estimate, True)


def _moved(exact: Figures, before: Figures, now: Figures) -> Figures:
    """An older exact reading plus the estimate's change since, so that a chart does not jump between the two."""
    commit = None if exact.commit is None else max(0, exact.commit + now.size - before.size)
    resident = max(0, exact.resident + now.resident - before.resident)
    return Figures(commit, resident, max(0, exact.swap + now.swap - before.swap))
