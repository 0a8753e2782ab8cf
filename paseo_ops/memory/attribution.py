"""Who owns each process: a pure function of one process table."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from paseo_ops.memory.model import DAEMON, DASHBOARD, UNMARKED, Owner, OwnerKind, Process, ProcessKey


@dataclass(frozen=True)
class Attribution:
    owners: dict[ProcessKey, Owner]
    """Each process's owner. A process with none, such as a CLI started by hand, is left out."""
    under_daemon: set[ProcessKey]
    protected: set[ProcessKey]


def attribute(
    processes: Iterable[Process], daemon_pid: int | None, dashboard_pid: int, before: Mapping[ProcessKey, Owner]
) -> Attribution:
    """Finds each process's owner: by its own marker, else its nearest marked ancestor's, else its owner `before`."""
    by_pid = {process.pid: process for process in processes}
    children: dict[int | None, list[Process]] = defaultdict(list)
    parents: dict[int, Process] = {}
    for process in by_pid.values():
        parent = by_pid.get(process.parent)
        if parent and _can_be_parent(parent, process, parents):
            parents[process.pid] = parent
        children[process.parent if process.pid in parents else None].append(process)

    hosts = {daemon_pid: DAEMON, dashboard_pid: DASHBOARD}
    host_claims = {claim for pid in hosts if pid in by_pid for claim in _claims(by_pid[pid])}
    result = Attribution({}, set(), set())
    # Each entry: a process, its parent's owner, the claims that came down through a host, and if the daemon is above.
    stack: list[tuple[Process, Owner | None, list[Owner], bool]] = [(root, None, [], False) for root in children[None]]
    while stack:
        process, above, inherited, under_daemon = stack.pop()
        # A scan that had not found the daemon may have trusted a marker that was only inherited.
        remembered = None if before.get(process.key) in inherited else before.get(process.key)
        claims = _claims(process)
        owner: Owner | None
        if process.pid in hosts:
            owner, inherited = hosts[process.pid], claims
            under_daemon |= process.pid == daemon_pid
        elif own := [claim for claim in claims if claim not in inherited]:
            # Once a process leaves a host's tree, only the last scan shows that it inherited its marker from that host.
            left_a_host = own[0] in host_claims and remembered is not None
            owner = remembered if left_a_host else own[0]
            # A workspace's marker alone does not take a process from its agent.
            owner = next((each for each in (owner, above, remembered) if each and each.kind == OwnerKind.AGENT), owner)
        elif above and above.kind in (OwnerKind.AGENT, OwnerKind.TERMINAL):
            owner = above
        else:
            owner = remembered or above
        if owner:
            result.owners[process.key] = owner
        if under_daemon:
            result.under_daemon.add(process.key)
        stack += [(child, owner, inherited, under_daemon) for child in children.get(process.pid, ())]

    for pid in hosts:
        current = by_pid.get(pid or -1)
        while current and current.key not in result.protected:
            result.protected.add(current.key)
            current = parents.get(current.pid)
    return result


def outlived(group: Collection[Process], attribution: Attribution) -> set[ProcessKey]:
    """Of one agent's processes, the trees that are cut off from the daemon and older than all that is not.

    A younger one is a server that the present runtime detached on purpose.
    """
    if not attribution.under_daemon:
        return set()  # Without the daemon's process, no tree can be called cut off from it.
    runtime_began = min((each.started for each in group if each.key in attribution.under_daemon), default=math.inf)
    found: dict[int, ProcessKey] = {}
    for process in sorted(group, key=lambda each: (each.started, each.pid)):
        if process.key not in attribution.under_daemon and (process.started < runtime_began or process.parent in found):
            found[process.pid] = process.key
    return set(found.values())


def _can_be_parent(parent: Process, child: Process, parents: Mapping[int, Process]) -> bool:
    """Whether a parent pid is plausible. Windows keeps a dead parent's pid, which a younger process may have by now.

    Start times that are equal, as unreadable ones are, cannot tell that, and a loop would hide all who are in it.
    """
    above: Process | None = parent
    while above and above is not child and above.started == child.started:
        above = parents.get(above.pid)
    return above is not child and parent.started <= child.started


def _claims(process: Process) -> list[Owner]:
    """The owners that a process's markers name, strongest first."""
    markers = process.markers or UNMARKED
    claims = [Owner(OwnerKind.AGENT, markers.agent)] if markers.agent else []
    if markers.workspace or markers.terminal:
        claims.append(Owner(OwnerKind.TERMINAL, markers.workspace or ""))
    return claims
