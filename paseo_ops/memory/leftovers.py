"""A close look at processes that outlived their agent: what each is, and whether someone may be using it."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import psutil

from paseo_ops.memory.model import Holds, Member, Process
from paseo_ops.memory.system import System
from paseo_ops.words import counted, shortened

BUSY_PERCENT = 1.0


@dataclass(frozen=True)
class Leftover:
    member: Member
    command: str
    """Can hold secrets: for operators only, and never logged."""
    directory: str
    """Empty if it cannot be read."""
    signs_of_use: tuple[str, ...]
    """Why it may be someone's server, shell or editor."""
    holds_something: bool
    """Whether any of those signs is more than CPU use, which comes and goes."""


def inspect(system: System, members: Sequence[Member]) -> list[Leftover]:
    """Leaves out those that have ended.

    Ending a process can take its descendants with it, whoever they count for, as a terminal multiplexer does its
    shells. And a server that is in use needs its helpers. So what one holds speaks for those above and below it.
    """
    table = {process.pid: process for process in system.processes()}
    alive = {each.key[0]: each for each in members if each.key[0] in table and table[each.key[0]].key == each.key}
    children = defaultdict(list)
    for process in table.values():
        if process.parent in table and table[process.parent].started <= process.started:
            children[process.parent].append(process)
    below = {pid: list(_descendants(table[pid], children)) for pid in alive}
    held = {
        pid: _signs_of_holding(system.holds(table[pid]))
        for pid in {*alive, *(each.pid for descendants in below.values() for each in descendants)}
    }
    signs = {pid: own + (_signs_of_work(alive[pid]) if pid in alive else []) for pid, own in held.items()}
    above = defaultdict(list)
    for pid, descendants in below.items():
        for descendant in descendants:
            above[descendant.pid].append(table[pid])

    def leftover(pid: int, member: Member) -> Leftover:
        relatives = [("its descendant", each) for each in below[pid]] + [("it runs under", each) for each in above[pid]]
        borrowed = (
            f"{relation} {each.name} (pid {each.pid}){', which' * (each in above[pid])} {signs[each.pid][0]}"
            for relation, each in sorted(relatives, key=lambda pair: not held[pair[1].pid])
            if signs[each.pid]
        )
        holding = any(held[each] for each in (pid, *(relative.pid for _, relative in relatives)))
        reasons = signs[pid] or filter(None, [next(borrowed, None)])
        return Leftover(member, *_command_and_directory(table[pid]), tuple(reasons), holding)

    return [leftover(pid, member) for pid, member in alive.items()]


def _descendants(root: Process, children: Mapping[int, list[Process]]) -> Iterator[Process]:
    """Nearest first. Reused pids can make a loop of parents on Windows."""
    queue, met = [root], {root.pid}
    for process in queue:
        for child in children.get(process.pid, ()):
            if child.pid not in met:
                met.add(child.pid)
                queue.append(child)
                yield child


def _signs_of_holding(holds: Holds | None) -> list[str]:
    if holds is None:
        return ["cannot be read"]
    signs = [f"listens on {shortened(', '.join(sorted(holds.listens_on)), 120)}"] if holds.listens_on else []
    signs += {True: ["has a terminal"], None: ["may have a console"], False: []}[holds.terminal]
    return signs + ([f"has {counted(holds.connections, 'network connection')}"] if holds.connections else [])


def _signs_of_work(member: Member) -> list[str]:
    if member.cpu is None:
        return ["has unknown CPU use"]
    return [f"uses {member.cpu:.0f}% CPU"] if member.cpu >= BUSY_PERCENT else []


def _command_and_directory(process: Process) -> tuple[str, str]:
    try:
        info = psutil.Process(process.described_by).as_dict(["cmdline", "cwd"])
    except psutil.Error:
        return process.name, ""
    command, directory = shlex.join(info["cmdline"] or [process.name]), info["cwd"] or ""
    return command.encode(errors="replace").decode(), directory.encode(errors="replace").decode()
