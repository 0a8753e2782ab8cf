"""Each process's figures, within a budget: exact where that can be afforded, and otherwise estimated."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from paseo_ops.memory.model import Figures, Key, Process
from paseo_ops.memory.system import System, Unmeasured

CPU_SHARE = 0.02
"""Of one core, for exact readings."""
MAX_CREDIT = 0.6
"""CPU seconds of that share that can be saved up, for a first scan or a burst of new processes."""
LONGEST_SECONDS = 2.0
"""On the clock, for one scan's exact readings: an action may be waiting for it."""
REREAD_EVERY = 30
"""Scans. A process's fair share also moves when others map or drop the same pages."""


class MemoryReading(NamedTuple):
    figures: Figures
    estimated: bool


class _ProcessState(NamedTuple):
    """While this stays the same, so do the exact figures."""

    footprint: tuple[int, int]
    siblings: int
    """A fork or an exit changes the others' shares, and none of their own cheap figures."""


@dataclass(frozen=True)
class _Attempt:
    scan: int
    state: _ProcessState
    exact: Figures | None = None
    """None if it was Unmeasured."""
    estimate: Figures | None = None
    """Made at the same moment."""


class Meter:
    def __init__(self, system: System, monotonic: Callable[[], float], cpu_time: Callable[[], float]) -> None:
        self._system = system
        self._monotonic = monotonic
        self._cpu_time = cpu_time
        self._attempts: dict[Key, _Attempt] = {}
        self._scan = 0
        self._credit, self._credited_at = MAX_CREDIT, monotonic()

    def read(self, groups: Iterable[dict[Key, Process]]) -> dict[Key, MemoryReading]:
        """Leaves out those that have ended."""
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
        """Whoever has waited longest goes first, so that all get a turn. Among equals, the largest."""

        def place(process: Process) -> tuple[int, int]:
            last = self._attempts.get(process.key)
            return last.scan if last else 0, -process.footprint[0]

        began = self._monotonic()
        self._credit = min(MAX_CREDIT, self._credit + CPU_SHARE * (began - self._credited_at))
        self._credited_at = began
        for process in sorted(due, key=place):
            if self._credit <= 0 or self._monotonic() - began > LONGEST_SECONDS:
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
    """An older exact reading, moved as far as the estimate has since. So a chart does not jump between the two."""
    commit = None if exact.commit is None else max(0, exact.commit + now.size - before.size)
    resident = max(0, exact.resident + now.resident - before.resident)
    return Figures(commit, resident, max(0, exact.swap + now.swap - before.swap))
