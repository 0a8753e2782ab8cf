"""Windows: private bytes, the working set, and the commit limit that it enforces."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import psutil

from paseo_ops.memory.model import Figures, Host, Process
from paseo_ops.memory.system import System, markers_of, read_process

_SIZES = (
    "CommitTotal CommitLimit CommitPeak PhysicalTotal PhysicalAvailable SystemCache "
    "KernelTotal KernelPaged KernelNonpaged PageSize"
)


class PerformanceInformation(ctypes.Structure):
    _fields_ = (
        ("cb", ctypes.c_uint32),
        *((name, ctypes.c_size_t) for name in _SIZES.split()),
        *((name, ctypes.c_uint32) for name in ("HandleCount", "ProcessCount", "ThreadCount")),
    )


class Windows(System):
    """Avoids `ppid`, `status` and denied figures, for each of which psutil takes a snapshot of all processes."""

    ends_gently = False

    def __init__(self, source: Any = psutil, get_performance_info: Callable[[Any, int], int] | None = None) -> None:
        super().__init__(source)
        self._get_performance_info = get_performance_info or vars(ctypes)["windll"].psapi.GetPerformanceInfo
        self._described: set[int] = set()

    def processes(self) -> list[Process]:
        """Takes one snapshot. An unreadable process is asked no more, unless it may be an agent's by descent."""
        parents: dict[int, int] = self._psutil._ppid_map()  # What psutil's own `children` is built on.
        found, unreadable = {}, {}
        for pid, parent in parents.items():
            with suppress(psutil.Error, OSError):
                handle = self._psutil.Process(pid)
                if (markers := markers_of(handle)) is None:
                    unreadable[pid] = handle
                else:
                    found[pid] = read_process(pid, handle, parent, markers)
        while wanted := [pid for pid in unreadable if parents[pid] in found or pid in self._described]:
            for pid in wanted:
                with suppress(psutil.Error, OSError):
                    found[pid] = read_process(pid, unreadable.pop(pid), parents[pid], None)
        self._described = set(found)
        return [*found.values(), *(Process(pid, 0.0, parents[pid], "", None) for pid in unreadable)]

    def process(self, pid: int) -> Process | None:
        """One process, without its parent's pid."""
        try:
            handle = self._psutil.Process(pid)
            return read_process(pid, handle, 0, markers_of(handle))
        except (psutil.Error, OSError):
            return None

    def estimate(self, process: Process) -> Figures | None:
        working_set, private = process.footprint  # psutil's `vms` is the private bytes here.
        return Figures(private or None, working_set)

    def _has_terminal(self, handle: psutil.Process) -> None:
        return None

    def host(self, daemon_pid: int | None) -> Host:
        host, info = super().host(daemon_pid), PerformanceInformation()
        if not self._get_performance_info(ctypes.pointer(info), ctypes.sizeof(info)):
            return host
        commit, limit = info.CommitTotal * info.PageSize, info.CommitLimit * info.PageSize
        return replace(host, commit=commit, commit_limit=limit, commit_enforced=True)
