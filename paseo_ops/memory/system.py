"""Reading processes and the host through psutil: macOS as it is, and the base for Linux and Windows."""

from contextlib import suppress
from typing import Any

import psutil

from paseo_ops.memory.model import MARKER_NAMES, Figures, Host, Markers, Process


class System:
    """macOS has no commit figure, and its proportional size needs root, so resident is RSS."""

    def __init__(self, source: Any = psutil) -> None:
        self._psutil = source

    def processes(self) -> list[Process]:
        return [process for pid in self._psutil.pids() if (process := self.process(pid))]

    def process(self, pid: int) -> Process | None:
        """None if it has ended. Always read afresh: `process_iter` would hand back a reused pid's old start time."""
        try:
            handle = self._psutil.Process(pid)
            info = handle.as_dict(["create_time", "ppid", "name", "status", "cpu_times", "memory_info"])
            markers = _markers(handle)
        except (psutil.Error, OSError):
            return None
        if info["status"] == psutil.STATUS_ZOMBIE:
            return None
        times, memory = info["cpu_times"], info["memory_info"]
        return Process(
            pid,
            info["create_time"] or 0.0,
            info["ppid"] or 0,
            (info["name"] or "").encode(errors="replace").decode(),
            markers,
            times.user + times.system if times else 0.0,
            (memory.rss, memory.vms) if memory else (0, 0),
        )

    def figures(self, process: Process) -> Figures | None:
        """None if it has ended."""
        return Figures(None, process.footprint[0])

    def host(self) -> Host:
        memory, swap_used, swap_total = self._psutil.virtual_memory(), 0, 0
        with suppress(RuntimeError, OSError):  # Windows, with its performance counters switched off.
            swap = self._psutil.swap_memory()
            swap_used, swap_total = swap.used, swap.total
        return Host(memory.total, memory.available, swap_used, swap_total)


def _markers(handle: psutil.Process) -> Markers | None:
    try:
        environment = handle.environ()
    except (psutil.AccessDenied, OSError):  # For some system processes psutil passes on the system's own error.
        return None
    return Markers(*(environment.get(name) or None for name in MARKER_NAMES))
