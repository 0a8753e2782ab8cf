"""One pass over the processes, with costly figures read only where they may have moved."""

import os
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple

from paseo_ops import clock
from paseo_ops.memory.attribution import attribute
from paseo_ops.memory.linux import Linux
from paseo_ops.memory.model import DASHBOARD, Figures, Instance, Key, Member, Owner, Process, Sample, total
from paseo_ops.memory.system import System
from paseo_ops.memory.windows import Windows

CPU_WINDOW = 60.0
SHORTEST_CPU_WINDOW = 0.9
REREAD_EVERY = 30  # Scans. A process's fair share also moves when others map or drop the same pages.


class _Read(NamedTuple):
    footprint: tuple[int, int]
    siblings: int
    figures: Figures


class _Earlier(NamedTuple):
    at: float
    groups: dict[Owner, dict[Key, Process]]


def this_system() -> System:
    systems: dict[str, Callable[[], System]] = {"linux": Linux, "win32": Windows}
    return systems.get(sys.platform, System)()


class Scanner:
    def __init__(self, system: System, monotonic: Callable[[], float] = time.monotonic) -> None:
        self.system = system
        self.scans = 0
        self._monotonic = monotonic
        self._owners: dict[Key, Owner] = {}
        self._reads: dict[Key, _Read] = {}
        self._cpu: deque[_Earlier] = deque()

    def scan(self, daemon_pid: int | None, interval: float = 0) -> Sample:
        """`interval` is the time between regular scans: CPU use is measured over that, if it is over a minute."""
        at, now = clock.now(), self._monotonic()
        self.scans += 1
        processes = self.system.processes()
        attribution = attribute(processes, daemon_pid, os.getpid(), self._owners)
        self._owners = attribution.owners
        groups: dict[Owner, dict[Key, Process]] = defaultdict(dict)
        for process in processes:
            if (owner := self._owners.get(process.key)) and owner != DASHBOARD:
                groups[owner][process.key] = process

        earlier = self._earlier_cpu(now, interval)
        reads: dict[Key, _Read] = {}
        instances = {}

        def percent(group: dict[Key, Process], before: dict[Key, Process]) -> float | None:
            return 100 * _cpu_seconds(group, before) / (now - earlier.at) if earlier else None

        for owner, group in groups.items():
            members = []
            siblings = hash(frozenset(group))
            before = earlier.groups.get(owner, {}) if earlier else {}
            for key, process in group.items():
                if read := self._read(process, siblings):
                    reads[key] = read
                    cpu = percent({key: process}, {key: before[key]} if key in before else {})
                    members.append(Member(key, process.name, read.figures, cpu, key in attribution.protected))
            if members:
                members.sort(key=lambda member: -member.figures.size)
                instances[owner] = Instance(
                    tuple(members),
                    total([member.figures for member in members]),
                    percent(group, before),
                    any(member.key in attribution.under_daemon for member in members),
                    any(process.markers is None for process in group.values()),
                )
        self._reads = reads
        self._cpu.append(_Earlier(now, groups))
        return Sample(at, self.system.host(), instances, sum(process.markers is None for process in processes))

    def _read(self, process: Process, siblings: int) -> _Read | None:
        # A fork or an exit changes the others' shares and none of their own cheap figures.
        held = self._reads.get(process.key)
        if held and held[:2] == (process.footprint, siblings) and (self.scans + process.pid) % REREAD_EVERY:
            return held
        figures = self.system.figures(process)
        return _Read(process.footprint, siblings, figures) if figures else None

    def _earlier_cpu(self, now: float, interval: float) -> _Earlier | None:
        while self._cpu and now - self._cpu[0].at > max(CPU_WINDOW, interval) + 5:
            self._cpu.popleft()
        return self._cpu[0] if self._cpu and now - self._cpu[0].at >= SHORTEST_CPU_WINDOW else None


def _cpu_seconds(group: dict[Key, Process], before: dict[Key, Process]) -> float:
    """What was used since `before`.

    A process that ends hands its whole total to a parent that waits for it, so the part already counted is taken off
    there. It is never taken off the others' own use, which an orphan's exit would then hide.
    """
    own = sum(each.cpu_seconds for each in group.values()) - sum(
        before[key].cpu_seconds for key in group.keys() & before
    )
    handed_on = sum(each.children_cpu_seconds for each in group.values())
    counted = sum(each.children_cpu_seconds + (0 if key in group else each.cpu_seconds) for key, each in before.items())
    return max(0.0, own) + max(0.0, handed_on - counted)
