"""Reading processes and the host through psutil: macOS as it is, and the base for Linux and Windows."""

import os
import subprocess
import time
from contextlib import suppress
from socket import SOCK_DGRAM
from typing import Any

import psutil

from paseo_ops.memory.model import MARKER_NAMES, Figures, Host, Markers, OpenResources, Process

DENIED = (psutil.AccessDenied, OSError, SystemError)
"""How psutil refuses a command line or an environment. On macOS, 7.2.2 raises SystemError for AccessDenied."""


class Unmeasured(Exception):
    """A process's exact figures are denied, or cost too much to read."""


class System:
    """The portable reader, as macOS uses it. That has no commit figure, and PSS needs root, so resident is RSS."""

    ends_gently = True
    """Whether a process can be asked to end before it is killed."""

    def __init__(self, source: Any = psutil) -> None:
        self._psutil = source
        self._own_start = self._reported_own_start()

    def processes(self) -> list[Process]:
        return [process for pid in self._psutil.pids() if (process := self.process(pid))]

    def process(self, pid: int) -> Process | None:
        """One process, or None if it has ended. Read afresh: `process_iter` keeps a reused pid's old start time."""
        try:
            handle = self._psutil.Process(pid)
            info = handle.as_dict(["ppid", "status"])
            if info["status"] == psutil.STATUS_ZOMBIE:
                return None
            process = read_process(pid, handle, info["ppid"] or 0, markers_of(handle))
        except (psutil.Error, OSError):
            return None
        # When the clock is corrected, psutil shifts all start times alike, which would make every process a new one.
        shift = self._reported_own_start() - self._own_start
        return process._replace(started=process.started and process.started - shift)

    def age(self, process: Process) -> float | None:
        """The process's age in seconds."""
        return time.time() - process.started if process.started else None

    def figures(self, process: Process) -> Figures | None:
        """Exact figures, which can be costly, or None if the process has ended. It may raise Unmeasured."""
        return self.estimate(process)

    def estimate(self, process: Process) -> Figures | None:
        """Cheap figures, or None if the process has ended."""
        return Figures(None, process.footprint[0])

    def holds(self, process: Process) -> OpenResources | None:
        """The process's terminal and sockets, or None if they cannot be read."""
        try:
            handle = self._psutil.Process(process.pid)
            terminal, sockets = self._has_terminal(handle), handle.net_connections("all")
        except (psutil.Error, OSError, subprocess.SubprocessError):
            return None
        connections = sum(each.status == psutil.CONN_ESTABLISHED for each in sockets)
        return OpenResources(terminal, frozenset(filter(None, map(_listens_on, sockets))), connections)

    def host(self, daemon_pid: int | None) -> Host:
        memory, swap_used, swap_total = self._psutil.virtual_memory(), 0, 0
        with suppress(RuntimeError, OSError):  # Windows, with its performance counters switched off.
            swap = self._psutil.swap_memory()
            swap_used, swap_total = swap.used, swap.total
        return Host(memory.total, memory.available, swap_used, swap_total)

    def _has_terminal(self, handle: psutil.Process) -> bool | None:
        # psutil lists the terminals once and keeps the list, so it would miss any that was opened since.
        terminal = subprocess.check_output(["/bin/ps", "-o", "tty=", "-p", str(handle.pid)], timeout=5)
        return not terminal.strip().startswith(b"?")

    def _reported_own_start(self) -> float:
        return float(self._psutil.Process(os.getpid()).create_time())


def read_process(pid: int, handle: psutil.Process, parent: int, markers: Markers | None) -> Process:
    info = handle.as_dict(["create_time", "cpu_times", "memory_info"])
    times, memory, name = info["cpu_times"], info["memory_info"], ""
    with suppress(*DENIED):  # For a long name, psutil reads the command line.
        name = handle.name()
    return Process(
        pid,
        info["create_time"] or 0.0,
        parent,
        name.encode(errors="replace").decode(),
        markers,
        times.user + times.system if times else 0.0,
        (memory.rss, memory.vms) if memory else (0, 0),
    )


def markers_of(handle: psutil.Process) -> Markers | None:
    try:
        environment = handle.environ()
    except DENIED:
        return None
    # macOS gives an empty environment, and no error, for a restricted or retitled process.
    return Markers(*(environment.get(name) or None for name in MARKER_NAMES)) if environment else None


def _listens_on(socket: Any) -> str:
    if isinstance(socket.laddr, str):
        return socket.laddr  # Of Unix sockets, only the serving end has a path.
    if socket.status == psutil.CONN_LISTEN:
        return str(socket.laddr.port)
    return f"{socket.laddr.port}/udp" if socket.type == SOCK_DGRAM and socket.laddr and not socket.raddr else ""
