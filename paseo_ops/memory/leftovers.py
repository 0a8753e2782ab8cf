"""Leftovers, the processes that outlived their agent: what each is, whether it may be in use, and ending it."""

import shlex
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import psutil

from paseo_ops.memory.model import Member, Process, ProcessKey
from paseo_ops.memory.system import DENIED, System
from paseo_ops.words import counted, shortened

GRACE_SECONDS = 3.0


def end(system: System, keys: Iterable[ProcessKey], grace: float = GRACE_SECONDS) -> set[ProcessKey]:
    """Terminates the processes, kills those that ignore it, and returns any that are still there."""
    alive = set(keys)
    for signal in (psutil.Process.terminate, psutil.Process.kill):
        for key in alive:
            if handle := _handle(system, key):
                with suppress(psutil.Error):
                    signal(handle)
        deadline = time.monotonic() + grace
        while (alive := {key for key in alive if is_there(system, key)}) and time.monotonic() < deadline:
            time.sleep(0.05)
    return alive


def is_there(system: System, key: ProcessKey) -> bool:
    process = system.process(key[0])
    return process is not None and process.key == key


def _handle(system: System, key: ProcessKey) -> psutil.Process | None:
    """The handle is made before the check, and psutil refuses to signal a pid that was reused after that."""
    try:
        handle = psutil.Process(key[0])
    except psutil.Error:
        return None
    return handle if is_there(system, key) else None


BUSY_PERCENT = 1.0


@dataclass(frozen=True)
class Leftover:
    member: Member
    command: str
    """The command line. It can hold secrets, so it is for operators only and never logged."""
    directory: str
    """The working directory. Empty if it cannot be read."""
    signs_of_use: tuple[str, ...]
    """Why the process may be someone's server, shell or editor."""
    holds_something: bool
    """Whether any of those signs is more than CPU use, which comes and goes."""


class _Relative(NamedTuple):
    process: Process
    as_subject: str
    """How a sentence about this relative's sign of use begins."""


def inspect(system: System, members: Sequence[Member]) -> list[Leftover]:
    """Describes each process that is still alive, with its signs of use.

    Ending a process can take its descendants with it, whoever they count for, as a terminal multiplexer does its
    shells. And a server that is in use needs its helpers. So what one holds speaks for those above and below it.
    """
    table = {process.pid: process for process in system.processes()}
    alive = {each.pid: each for each in members if each.pid in table and table[each.pid].key == each.key}
    children = defaultdict(list)
    for process in table.values():
        if process.parent in table and table[process.parent].started <= process.started:
            children[process.parent].append(process)
    below = {pid: list(_descendants(table[pid], children)) for pid in alive}
    relatives = {pid: [_Relative(each, f"its descendant {_named(each)}") for each in below[pid]] for pid in alive}
    for pid in alive:
        for descendant in below[pid]:
            if descendant.pid in alive:
                relatives[descendant.pid].append(_Relative(table[pid], f"it runs under {_named(table[pid])}, which"))
    everyone = {*alive, *(each.pid for descendants in below.values() for each in descendants)}
    held = {pid: _signs_of_holding(system, table[pid]) for pid in everyone}
    signs = {pid: held[pid] + (_signs_of_work(alive[pid]) if pid in alive else []) for pid in everyone}

    def leftover(pid: int, member: Member) -> Leftover:
        holding = [each for each in relatives[pid] if held[each.process.pid]]
        telling = holding or [each for each in relatives[pid] if signs[each.process.pid]]
        reasons = held[pid] or [f"{each.as_subject} {signs[each.process.pid][0]}" for each in telling[:1]]
        reasons = reasons + _signs_of_work(member)
        return Leftover(member, *_command_and_directory(table[pid]), tuple(reasons), bool(held[pid] or holding))

    return [leftover(pid, member) for pid, member in alive.items()]


def _named(process: Process) -> str:
    return f"{process.name} (pid {process.pid})"


def _descendants(root: Process, children: Mapping[int, list[Process]]) -> Iterator[Process]:
    """A process's descendants, nearest first. Reused pids can make a loop of parents on Windows."""
    queue, met = [root], {root.pid}
    for process in queue:
        for child in children.get(process.pid, ()):
            if child.pid not in met:
                met.add(child.pid)
                queue.append(child)
                yield child


def _signs_of_holding(system: System, process: Process) -> list[str]:
    if (holds := system.holds(process)) is None:
        return ["cannot be read"] if is_there(system, process.key) else []
    signs = [f"listens on {shortened(', '.join(sorted(holds.listens_on)), 120)}"] if holds.listens_on else []
    signs += {True: ["has a terminal"], None: ["may have a console"], False: []}[holds.terminal]
    return signs + ([f"has {counted(holds.connections, 'network connection')}"] if holds.connections else [])


def _signs_of_work(member: Member) -> list[str]:
    if member.cpu is None:
        return ["has unknown CPU use"]
    return [f"uses {member.cpu:.0f}% CPU"] if member.cpu >= BUSY_PERCENT else []


def _command_and_directory(process: Process) -> tuple[str, str]:
    try:
        info = psutil.Process(process.proc_id).as_dict(["cmdline", "cwd"])
    except (psutil.Error, *DENIED):
        return process.name, ""
    command, directory = shlex.join(info["cmdline"] or [process.name]), info["cwd"] or ""
    return command.encode(errors="replace").decode(), directory.encode(errors="replace").decode()
