"""Windows: private bytes, the working set, and the commit limit that it enforces."""

import ctypes
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import psutil

from paseo_ops.memory.model import Figures, Host, Process
from paseo_ops.memory.system import System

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
    def __init__(self, source: Any = psutil, get_performance_info: Callable[[Any, int], int] | None = None) -> None:
        super().__init__(source)
        self._get_performance_info = get_performance_info or vars(ctypes)["windll"].psapi.GetPerformanceInfo

    def figures(self, process: Process) -> Figures | None:
        try:
            memory = self._psutil.Process(process.pid).memory_info()
        except psutil.NoSuchProcess:
            return None
        except psutil.AccessDenied:
            return super().figures(process)
        return Figures(memory.private, memory.rss)

    def host(self) -> Host:
        host, info = super().host(), PerformanceInformation()
        if not self._get_performance_info(ctypes.pointer(info), ctypes.sizeof(info)):
            return host
        commit, limit = info.CommitTotal * info.PageSize, info.CommitLimit * info.PageSize
        return replace(host, commit=commit, commit_limit=limit, commit_enforced=True)
