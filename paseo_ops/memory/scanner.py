"""One scan of the host's processes: each owner's memory, CPU use and growth rate."""

import os
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import psutil

from paseo_ops import clock
from paseo_ops.memory.attribution import Attribution, attribute, outlived
from paseo_ops.memory.linux import Linux
from paseo_ops.memory.meter import MemoryReading, Meter
from paseo_ops.memory.model import DASHBOARD, Instance, Member, Owner, Process, ProcessKey, Sample, total
from paseo_ops.memory.system import DENIED, System
from paseo_ops.memory.windows import Windows

GROWTH_WINDOW = 60.0
MIN_GROWTH_HALF = 9.0
"""The fewest seconds in each half of the window. Scans bunch up around an action, and then show no trend."""
MAX_GROWTH_WINDOW = 900.0


class _Sizes(NamedTuple):
    at: float
    of: Mapping[Owner, int]


class Growth:
    def __init__(self) -> None:
        self._earlier: deque[_Sizes] = deque()

    def rates(self, now: float, sizes: Mapping[Owner, int]) -> dict[Owner, float]:
        """Each owner's growth in bytes a second over the last minute, or the last three scans if further apart.

        It is the slower of the window's two halves, so that one step up, such as a compiler starting, is no trend.
        """
        earlier = self._earlier
        while earlier and now - earlier[0].at > (GROWTH_WINDOW + 5 if len(earlier) > 2 else MAX_GROWTH_WINDOW):
            earlier.popleft()
        rates = {}
        if earlier:
            first = earlier[0]
            middle = min(earlier, key=lambda each: abs(each.at - (first.at + now) / 2))
            if min(middle.at - first.at, now - middle.at) >= MIN_GROWTH_HALF:
                rates = {
                    owner: min(
                        (middle.of[owner] - first.of[owner]) / (middle.at - first.at),
                        (size - middle.of[owner]) / (now - middle.at),
                    )
                    for owner, size in sizes.items()
                    if owner in first.of and owner in middle.of
                }
        earlier.append(_Sizes(now, sizes))
        return rates


CPU_WINDOW = 60.0
MIN_CPU_WINDOW = 0.9


class _Earlier(NamedTuple):
    at: float
    groups: dict[Owner, dict[ProcessKey, Process]]


def this_system() -> System:
    systems: dict[str, Callable[[], System]] = {"linux": Linux, "win32": Windows}
    return systems.get(sys.platform, System)()


class Scanner:
    def __init__(
        self,
        system: System,
        monotonic: Callable[[], float] = time.monotonic,
        cpu_time: Callable[[], float] = time.thread_time,
    ) -> None:
        self.system = system
        self.scans = 0
        self.listing_cost = 0.0
        """The CPU seconds that the last scan took to list the processes, which no estimate can spare it."""
        self._monotonic = monotonic
        self._cpu_time = cpu_time
        self._meter = Meter(system, monotonic, cpu_time)
        self._growth = Growth()
        self._owners: dict[ProcessKey, Owner] = {}
        self._cpu: deque[_Earlier] = deque()

    def scan(self, daemon_pid: int | None, interval: float = 0) -> Sample:
        """`interval` is the time between regular scans: CPU use is measured over that, if it is over a minute."""
        at, now, spent_before = clock.now(), self._monotonic(), self._cpu_time()
        self.scans += 1
        processes = self.system.processes()
        attribution = attribute(processes, daemon_pid, os.getpid(), self._owners)
        self._owners = attribution.owners
        groups: dict[Owner, dict[ProcessKey, Process]] = defaultdict(dict)
        for process in processes:
            if (owner := self._owners.get(process.key)) and owner != DASHBOARD:
                groups[owner][process.key] = process
        self.listing_cost = self._cpu_time() - spent_before

        readings, earlier = self._meter.read(groups.values()), self._earlier_cpu(now, interval)
        self._cpu.append(_Earlier(now, groups))
        instances = {}
        for owner, group in groups.items():
            window = (now - earlier.at, earlier.groups.get(owner, {})) if earlier else None
            if any(key in readings for key in group):
                instances[owner] = self._instance(group, readings, attribution, window)

        host = self.system.host(daemon_pid)
        # Memory that is only promised uses up no headroom, unless the commit limit is enforced.
        sizes = {
            owner: each.figures.size if host.commit_enforced else each.figures.resident
            for owner, each in instances.items()
        }
        rates = self._growth.rates(now, sizes)
        instances = {owner: replace(each, growth=rates.get(owner)) for owner, each in instances.items()}
        return Sample(at, host, instances, sum(process.markers is None for process in processes))

    def _instance(
        self,
        group: dict[ProcessKey, Process],
        readings: dict[ProcessKey, MemoryReading],
        attribution: Attribution,
        window: tuple[float, dict[ProcessKey, Process]] | None,
    ) -> Instance:
        """`window` is the seconds since an earlier scan, and the group as it was then."""
        seconds, before = window or (0.0, {})

        def percent(after: dict[ProcessKey, Process], before: dict[ProcessKey, Process]) -> float | None:
            return 100 * _cpu_seconds(after, before) / seconds if window else None

        left_behind = outlived(group.values(), attribution)
        members = [
            Member(
                key,
                process.name,
                readings[key].figures,
                percent({key: process}, {key: before[key]} if key in before else {}),
                key in attribution.protected,
                self.system.age(process),
                readings[key].estimated,
                key in left_behind,
                key in attribution.under_daemon and is_command_shell(process),
            )
            for key, process in group.items()
            if key in readings
        ]
        return Instance(
            tuple(sorted(members, key=lambda member: -member.figures.size)),
            total([member.figures for member in members]),
            percent(group, before),
            any(member.key in attribution.under_daemon for member in members),
            any(process.markers is None for process in group.values()),
        )

    def _earlier_cpu(self, now: float, interval: float) -> _Earlier | None:
        while self._cpu and now - self._cpu[0].at > max(CPU_WINDOW, interval) + 5:
            self._cpu.popleft()
        return self._cpu[0] if self._cpu and now - self._cpu[0].at >= MIN_CPU_WINDOW else None


def _cpu_seconds(group: dict[ProcessKey, Process], before: dict[ProcessKey, Process]) -> float:
    """The CPU seconds that a group of processes has used since `before`.

    A process that ends hands its whole total to a parent that waits for it, so the part already counted is taken off
    there. It is never taken off the others' own use, which an orphan's exit would then hide.
    """
    own = sum(each.cpu_seconds for each in group.values()) - sum(
        before[key].cpu_seconds for key in group.keys() & before
    )
    handed_on = sum(each.children_cpu_seconds for each in group.values())
    counted = sum(each.children_cpu_seconds + (0 if key in group else each.cpu_seconds) for key, each in before.items())
    return max(0.0, own) + max(0.0, handed_on - counted)


SHELLS = ("bash", "zsh", "sh")
SNAPSHOT = "shell-snapshots/snapshot-"
"""Claude Code's command shells source a copy of the user's profile, from a file with this in its path.

An MCP server sources none, so it does not count as background work.
"""


def is_command_shell(process: Process) -> bool:
    if process.name.removesuffix(".exe") not in SHELLS:
        return False
    try:
        return any(SNAPSHOT in argument for argument in psutil.Process(process.pid).cmdline())
    except (psutil.Error, *DENIED):
        return False
