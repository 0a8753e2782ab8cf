"""Reading Linux's /proc and cgroups: memory figures, a process's terminals and sockets, and memory limits."""

import os
import re
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from paseo_ops.memory.model import MARKER_NAMES, UNMARKED, Figures, Host, Markers, OpenResources, Process
from paseo_ops.memory.system import System, Unmeasured

KERNEL_THREAD = 0x00200000
ENDED = (b"Z", b"X")
MARKER = re.compile(rb"\0(PASEO_\w+_ID)=([^\0]+)")
SMAPS_FIELD = re.compile(rb"\n(Size|Pss|Anonymous|Swap|SwapPss|VmFlags): +([^\n]*)")
STATUS_FIELD = re.compile(rb"\n(VmRSS|RssAnon|VmSwap):\s+(\d+)")
MAX_SMAPS = 3 << 20
"""The most of `smaps` to read, about 4,000 regions. Each read yields a few, and waits its turn among the threads."""
TERMINAL = re.compile(r"/dev/(pts/|ptmx|tty\d)")
SOCKET = re.compile(r"socket:\[(\d+)\]")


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
            name, stat = self._stat(pid)
            if not stat or int(stat[6]) & KERNEL_THREAD:
                return None
            thread, live = self._live_thread(pid) if stat[0] in ENDED else (None, stat)
            markers = self._markers(thread or pid)
        except OSError:
            return None
        cpu, children_cpu = ((int(stat[user]) + int(stat[user + 1])) / self._ticks for user in (11, 13))
        footprint = (int(live[21]) * self._page, int(live[20]))
        return Process(pid, int(stat[19]), int(stat[1]), name, markers, cpu, footprint, children_cpu, thread)

    def age(self, process: Process) -> float:
        return time.clock_gettime(time.CLOCK_BOOTTIME) - process.started / self._ticks

    def figures(self, process: Process) -> Figures | None:
        try:
            smaps = self._read(f"{process.proc_id}/smaps", MAX_SMAPS)
        except PermissionError:
            raise Unmeasured from None
        except OSError:
            return None
        if len(smaps) == MAX_SMAPS:
            raise Unmeasured
        return smaps_figures(smaps) if smaps else None

    def estimate(self, process: Process) -> Figures | None:
        """Cheap figures from `status`. They miss memory that is only promised, and count shared pages in full."""
        try:
            status = self._read(f"{process.proc_id}/status")
        except OSError:
            return None
        sizes = {name: int(size) << 10 for name, size in STATUS_FIELD.findall(status)}
        if not sizes:
            return None
        resident, swap = sizes[b"VmRSS"], sizes.get(b"VmSwap", 0)
        return Figures(sizes.get(b"RssAnon", resident) + swap, resident, swap)

    def holds(self, process: Process) -> OpenResources | None:
        """Read from /proc, since psutil misses terminals opened after its first call, and other network namespaces."""
        pid, targets = process.proc_id, []
        table = cache(lambda name: _text(self._read(f"{pid}/net/{name}")))
        try:
            for descriptor in Path(self._proc, str(pid), "fd").iterdir():
                with suppress(FileNotFoundError):  # The descriptor was closed meanwhile.
                    targets.append(str(descriptor.readlink()))
            terminal = int(self._stat(pid)[1][4]) != 0 or any(map(TERMINAL.match, targets))
            if not (inodes := {found[1] for found in map(SOCKET.match, targets) if found}):
                return OpenResources(terminal)
            return OpenResources(terminal, frozenset(listening(table, inodes)), connections(table, inodes))
        except OSError:
            return None

    def host(self, daemon_pid: int | None) -> Host:
        """The host's memory. With no daemon pid, our own cgroup is the best guess: the two often share a container."""
        meminfo = dict(line.split()[:2] for line in self._read("meminfo").splitlines())
        host = super().host(daemon_pid)
        # Sandboxed kernels leave these out.
        with suppress(OSError, KeyError):
            host = replace(
                host,
                commit=int(meminfo[b"Committed_AS:"]) << 10,
                commit_limit=int(meminfo[b"CommitLimit:"]) << 10,
                commit_enforced=self._read("sys/vm/overcommit_memory").strip() == b"2",
            )
        with suppress(OSError):
            membership = os.fsdecode(self._read(f"{daemon_pid or 'self'}/cgroup"))
            if limits := [each for each in cgroup_limits(self._cgroups, membership) if each.size < host.total]:
                nearest = min(limits, key=lambda each: each.size - each.used)
                host = replace(host, container_limit=nearest.size, container_used=nearest.used)
        return host

    def _stat(self, pid: int) -> tuple[str, list[bytes]]:
        """A process's name, and the fields that follow it in `stat`."""
        head, _, tail = self._read(f"{pid}/stat").rpartition(b") ")
        return _text(head.partition(b"(")[2]), tail.split()

    def _live_thread(self, pid: int) -> tuple[int, list[bytes]]:
        """A thread that still runs. Once the main thread has exited, a process reads as a zombie with no memory."""
        for task in Path(self._proc, str(pid), "task").iterdir():
            with suppress(OSError):
                if (stat := self._stat(int(task.name))[1]) and stat[0] not in ENDED:
                    return int(task.name), stat
        raise ProcessLookupError

    def _markers(self, pid: int) -> Markers | None:
        try:
            environment = self._read(f"{pid}/environ")
        except PermissionError:
            return None
        if b"PASEO_" not in environment:
            return UNMARKED
        found = {key.decode(): _text(value) for key, value in MARKER.findall(b"\0" + environment)}
        return Markers(*map(found.get, MARKER_NAMES))

    def _read(self, name: str, limit: int = -1) -> bytes:
        # A Path costs more than the read, and only a buffered file reads on to a limit.
        with open(f"{self._proc}/{name}", "rb", buffering=0 if limit < 0 else -1) as file:  # noqa: PTH123
            return file.read(limit)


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


TCP_ESTABLISHED, TCP_LISTEN, UDP_UNCONNECTED = "01", "0A", "07"
UNIX_ACCEPTS = 0x10000
UNIX_STREAM = "0001"


def listening(table: Callable[[str], str], inodes: Collection[str]) -> set[str]:
    """The ports and paths listened on. `table` reads the process's `net` folder, as it may have its own network."""
    found = {_port(row[1]) for row in _rows(table, "tcp", inodes) if row[3] == TCP_LISTEN}
    found |= {f"{_port(row[1])}/udp" for row in _rows(table, "udp", inodes) if row[3] == UDP_UNCONNECTED}
    for row in (line.split(maxsplit=7) for line in table("unix").splitlines()[1:]):
        # Datagram sockets accept no connections: one with a name takes messages from anyone.
        if len(row) == 8 and row[6] in inodes and (int(row[3], 16) & UNIX_ACCEPTS or row[4] != UNIX_STREAM):
            found.add(row[7])
    return found


def connections(table: Callable[[str], str], inodes: Collection[str]) -> int:
    return sum(row[3] == TCP_ESTABLISHED for row in _rows(table, "tcp", inodes))


def _rows(table: Callable[[str], str], protocol: str, inodes: Collection[str]) -> Iterator[list[str]]:
    for name in (protocol, f"{protocol}6"):
        with suppress(FileNotFoundError):  # A kernel without IPv6.
            yield from (row for row in map(str.split, table(name).splitlines()[1:]) if row[9] in inodes)


def _port(address: str) -> str:
    return str(int(address.rpartition(":")[2], 16))


class CgroupLimit(NamedTuple):
    size: int
    used: int


class _CgroupFiles(NamedTuple):
    mount: str
    limits: tuple[str, ...]
    use: str
    spare_cache: str
    """The line of `memory.stat` for what the kernel would drop first."""


# Past `memory.high` nothing is killed, but the whole group is slowed to a crawl.
CGROUP_V2 = _CgroupFiles("", ("memory.max", "memory.high"), "memory.current", "inactive_file")
CGROUP_V1 = _CgroupFiles("memory", ("memory.limit_in_bytes",), "memory.usage_in_bytes", "total_inactive_file")


def cgroup_limits(mounts: Path, membership: str) -> Iterator[CgroupLimit]:
    """The memory limits of a process's cgroup and those above it. `membership` is the text of its `cgroup` file."""
    for line in membership.splitlines():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        # With "..", it is outside this process's cgroup namespace, so nothing that is mounted here is above it.
        if (controllers and "memory" not in controllers.split(",")) or ".." in group.parts:
            continue
        files = CGROUP_V1 if controllers else CGROUP_V2
        for folder in (mounts / files.mount / each for each in (group, *group.parents)):
            for name in files.limits:
                with suppress(OSError, ValueError):  # No such folder inside a container, or "max" for no limit.
                    yield CgroupLimit(int((folder / name).read_text()), _cgroup_use(folder, files))


def _cgroup_use(folder: Path, files: _CgroupFiles) -> int:
    stat = dict(row.split() for row in (folder / "memory.stat").read_text().splitlines())
    return int((folder / files.use).read_text()) - int(stat.get(files.spare_cache, 0))
