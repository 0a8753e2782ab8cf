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


class _CpuTimes(NamedTuple):
    at: float
    processes: dict[Key, float]
    owners: dict[Owner, float]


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
        self._cpu: deque[_CpuTimes] = deque()

    def scan(self, daemon_pid: int | None, interval: float = 0) -> Sample:
        """`interval` is the time between regular scans: CPU use is measured over that, if it is over a minute."""
        at, now = clock.now(), self._monotonic()
        self.scans += 1
        processes = self.system.processes()
        attribution = attribute(processes, daemon_pid, os.getpid(), self._owners)
        self._owners = attribution.owners
        groups: dict[Owner, list[Process]] = defaultdict(list)
        for process in processes:
            if (owner := self._owners.get(process.key)) and owner != DASHBOARD:
                groups[owner].append(process)

        earlier = self._earlier_cpu(now, interval)
        times = _CpuTimes(now, {}, {})
        reads: dict[Key, _Read] = {}
        instances = {}

        def percent(seconds: float, seconds_before: float) -> float | None:
            return max(0.0, 100 * (seconds - seconds_before) / (now - earlier.at)) if earlier else None

        before = earlier or _CpuTimes(now, {}, {})
        for owner, group in groups.items():
            members = []
            siblings = hash(frozenset(process.key for process in group))
            for process in group:
                if read := self._read(process, siblings):
                    key = process.key
                    reads[key], times.processes[key] = read, process.cpu_seconds
                    cpu = percent(process.cpu_seconds, before.processes.get(key, 0))
                    members.append(Member(key, process.name, read.figures, cpu, key in attribution.protected))
            if members:
                times.owners[owner] = sum(process.cpu_seconds for process in group)
                members.sort(key=lambda member: -member.figures.size)
                instances[owner] = Instance(
                    tuple(members),
                    total([member.figures for member in members]),
                    percent(times.owners[owner], before.owners.get(owner, 0)),
                    any(member.key in attribution.under_daemon for member in members),
                )
        self._reads = reads
        self._cpu.append(times)
        return Sample(at, self.system.host(), instances, sum(process.markers is None for process in processes))

    def _read(self, process: Process, siblings: int) -> _Read | None:
        # A fork or an exit changes the others' shares and none of their own cheap figures.
        held = self._reads.get(process.key)
        if held and held[:2] == (process.footprint, siblings) and (self.scans + process.pid) % REREAD_EVERY:
            return held
        figures = self.system.figures(process)
        return _Read(process.footprint, siblings, figures) if figures else None

    def _earlier_cpu(self, now: float, interval: float) -> _CpuTimes | None:
        while self._cpu and now - self._cpu[0].at > max(CPU_WINDOW, interval) + 5:
            self._cpu.popleft()
        return self._cpu[0] if self._cpu and now - self._cpu[0].at >= SHORTEST_CPU_WINDOW else None
