"""What a scan finds. Sizes are bytes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

ProcessKey = tuple[int, float]
"""A pid and its start time, which together never name another process."""


class Markers(NamedTuple):
    """All that is ever kept of a process's environment."""

    agent: str | None = None
    workspace: str | None = None
    terminal: str | None = None


MARKER_NAMES = ("PASEO_AGENT_ID", "PASEO_WORKSPACE_ID", "PASEO_TERMINAL_ID")
UNMARKED = Markers()


class Process(NamedTuple):
    pid: int
    started: float
    """The start time in the system's own unit, so it is only ever compared."""
    parent: int
    name: str
    markers: Markers | None = UNMARKED
    """None if its environment cannot be read."""
    cpu_seconds: float = 0.0
    footprint: tuple[int, int] = (0, 0)
    """Resident and virtual size, which are cheap to read and move when the process's memory does."""
    children_cpu_seconds: float = 0.0
    """The CPU time of its ended children, so that a loop of short commands shows. Only Linux counts it."""
    live_thread: int | None = None
    """On Linux, a thread that still runs after the main thread has exited."""

    @property
    def key(self) -> ProcessKey:
        return self.pid, self.started

    @property
    def proc_id(self) -> int:
        """The id under which the system shows its memory and its files."""
        return self.live_thread or self.pid


class OpenResources(NamedTuple):
    """What a process has open that someone else may depend on."""

    terminal: bool | None
    """None where the system does not say."""
    listens_on: frozenset[str] = frozenset()
    """Ports, and the paths of Unix sockets."""
    connections: int = 0


class OwnerKind(StrEnum):
    AGENT = "agent"
    TERMINAL = "terminal"
    DAEMON = "daemon"
    DASHBOARD = "dashboard"


class Owner(NamedTuple):
    kind: OwnerKind
    id: str = ""
    """The agent's id, or a terminal's workspace."""


DAEMON = Owner(OwnerKind.DAEMON)
DASHBOARD = Owner(OwnerKind.DASHBOARD)


class Figures(NamedTuple):
    commit: int | None = 0
    """None where the system has no such figure."""
    resident: int = 0
    swap: int = 0

    @property
    def size(self) -> int:
        """The figure that charts and sorting use: commit, or resident where there is none."""
        return self.resident if self.commit is None else self.commit


def total(parts: list[Figures]) -> Figures:
    commit = None if parts and all(part.commit is None for part in parts) else sum(part.size for part in parts)
    return Figures(commit, sum(part.resident for part in parts), sum(part.swap for part in parts))


class Member(NamedTuple):
    key: ProcessKey
    name: str
    figures: Figures
    cpu: float | None = None
    """Percent of one core over the last minute; None without an earlier sample."""
    protected: bool = False
    """Whether it is the daemon, the dashboard, or an ancestor of either."""
    age: float | None = None
    """Seconds since it started."""
    estimated: bool = False
    """Whether its figures are cheaper or older ones than usual."""
    outlived: bool = False
    """Whether it is cut off from the daemon, and older than the agent's present runtime, if there is one."""
    runs_a_command: bool = False
    """Whether it is a shell that Claude Code waits for. A process that a command left behind does not count."""

    @property
    def pid(self) -> int:
        return self.key[0]


@dataclass(frozen=True)
class Instance:
    """One owner's processes, largest first."""

    members: tuple[Member, ...]
    figures: Figures
    cpu: float | None = None
    attached: bool = True
    """Whether any of them still descends from the daemon."""
    unreadable: bool = False
    """Whether the environment of any of them cannot be read."""
    growth: float | None = None
    """Bytes a second of what uses up the host's headroom; None without enough earlier samples."""

    @property
    def estimated(self) -> bool:
        return any(member.estimated for member in self.members)

    @property
    def runs_a_command(self) -> bool:
        return any(member.runs_a_command for member in self.members)

    @property
    def uptime(self) -> float | None:
        """The oldest process's age in seconds. What an earlier runtime left counts only if there is nothing else."""
        present = [member for member in self.members if not member.outlived] or self.members
        return max((member.age for member in present if member.age is not None), default=None)


@dataclass(frozen=True)
class Host:
    total: int
    available: int
    swap_used: int = 0
    swap_total: int = 0
    commit: int | None = None
    commit_limit: int | None = None
    commit_enforced: bool = False
    container_used: int | None = None
    container_limit: int | None = None
    """The use and limit of the daemon's cgroup or of one above it, whichever has the least room."""

    @property
    def headroom(self) -> int:
        """How much more can be used before the first limit is hit."""
        limits = [self.available]
        if self.commit_enforced and self.commit is not None and self.commit_limit is not None:
            limits.append(self.commit_limit - self.commit)
        if self.container_limit is not None and self.container_used is not None:
            limits.append(self.container_limit - self.container_used)
        return max(0, min(limits))


@dataclass(frozen=True, eq=False)
class Sample:
    at: datetime
    host: Host
    instances: Mapping[Owner, Instance] = field(default_factory=dict)
    unreadable: int = 0

    def of_agent(self, agent_id: str) -> Instance | None:
        return self.instances.get(Owner(OwnerKind.AGENT, agent_id))
