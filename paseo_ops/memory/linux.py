"""Linux: commit and proportional sizes from `smaps`, and the limits of the kernel and the cgroup."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paseo_ops.memory.model import MARKER_NAMES, UNMARKED, Figures, Host, Markers, Process
from paseo_ops.memory.system import System

KERNEL_THREAD = 0x00200000
MARKER = re.compile(rb"\0(PASEO_\w+_ID)=([^\0]+)")
SMAPS_FIELD = re.compile(rb"\n(Size|Pss|Anonymous|Swap|SwapPss|VmFlags): +([^\n]*)")
# For each version: the folder under the mount, the limit, the use, and the cache that the kernel would drop first.
CGROUP_V2 = ("", "memory.max", "memory.current", "inactive_file")
CGROUP_V1 = ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")


class Linux(System):
    def __init__(self, root: Path = Path("/")) -> None:
        super().__init__()
        self._proc = str(root / "proc")
        self._cgroups = root / "sys/fs/cgroup"
        self._ticks = os.sysconf("SC_CLK_TCK")
        self._page = os.sysconf("SC_PAGE_SIZE")

    def process(self, pid: int) -> Process | None:
        """Reads two files where psutil reads six, and keeps the start in ticks, which a clock change cannot move."""
        try:
            head, _, tail = self._read(f"{pid}/stat").rpartition(b") ")
        except OSError:
            return None
        stat = tail.split()
        if not stat or stat[0] in (b"Z", b"X") or int(stat[6]) & KERNEL_THREAD:
            return None
        markers: Markers | None = UNMARKED
        try:
            environment = self._read(f"{pid}/environ")
        except PermissionError:
            markers = None
        except OSError:
            return None
        else:
            if b"PASEO_" in environment:
                found = {key.decode(): _text(value) for key, value in MARKER.findall(b"\0" + environment)}
                markers = Markers(*map(found.get, MARKER_NAMES))
        cpu, children_cpu = ((int(stat[user]) + int(stat[user + 1])) / self._ticks for user in (11, 13))
        footprint = (int(stat[21]) * self._page, int(stat[20]))
        name = _text(head.partition(b"(")[2])
        return Process(pid, int(stat[19]), int(stat[1]), name, markers, cpu, footprint, children_cpu)

    def figures(self, process: Process) -> Figures | None:
        try:
            smaps = self._read(f"{process.pid}/smaps")
        except PermissionError:
            return super().figures(process)
        except OSError:
            return None
        return smaps_figures(smaps) if smaps else None

    def host(self) -> Host:
        meminfo = dict(line.split()[:2] for line in self._read("meminfo").splitlines())
        host = super().host()
        # Sandboxed kernels leave these out.
        with suppress(OSError, KeyError):
            host = replace(
                host,
                commit=int(meminfo[b"Committed_AS:"]) << 10,
                commit_limit=int(meminfo[b"CommitLimit:"]) << 10,
                commit_enforced=self._read("sys/vm/overcommit_memory").strip() == b"2",
            )
        with suppress(OSError):
            if limits := [(limit, used) for limit, used in self._cgroup_limits() if limit < host.total]:
                limit, used = min(limits, key=lambda pair: pair[0] - pair[1])
                host = replace(host, container_limit=limit, container_used=used)
        return host

    def _cgroup_limits(self) -> list[tuple[int, int]]:
        """The limit and the use of this process's cgroup and of each one above it."""
        limits = []
        for line in self._read("self/cgroup").decode().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            mount, limit_file, use_file, cache = CGROUP_V1 if controllers else CGROUP_V2
            own = Path(group.lstrip("/"))
            for folder in (self._cgroups / mount / each for each in (own, *own.parents)):
                with suppress(OSError, ValueError):  # No such folder inside a container, or "max" for no limit.
                    limit = int((folder / limit_file).read_text())
                    stat = dict(row.split() for row in (folder / "memory.stat").read_text().splitlines())
                    limits.append((limit, int((folder / use_file).read_text()) - int(stat.get(cache, 0))))
        return limits

    def _read(self, name: str) -> bytes:
        with open(f"{self._proc}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 - a Path costs more than the read
            return file.read()


def smaps_figures(smaps: bytes) -> Figures:
    """A region counts in full if the kernel accounts it (`ac`), else by what is touched.

    JavaScript runtimes map their heaps without a reservation, so `ac` alone misses them, and the size of the
    address space is mostly reservations that will never be used.
    """
    commit = resident = swap = 0
    region: dict[bytes, int] = {}
    for name, value in SMAPS_FIELD.findall(smaps):
        if name != b"VmFlags":
            region[name] = int(value[:-3])
            continue
        commit += region[b"Size"] if b"ac" in value.split() else region[b"Anonymous"] + region[b"Swap"]
        resident += region[b"Pss"]
        swap += region.get(b"SwapPss", region[b"Swap"])
    return Figures(commit << 10, resident << 10, swap << 10)


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")
