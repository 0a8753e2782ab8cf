"""Looking closely at single processes, and ending them."""

import shlex
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import psutil

from paseo_ops.memory.model import Key, Member
from paseo_ops.memory.system import System

GRACE_SECONDS = 3.0
BUSY_PERCENT = 1.0


@dataclass(frozen=True)
class Leftover:
    member: Member
    command: str
    """Can hold secrets: for operators only, and never logged."""
    started_at: float
    ports: tuple[int, ...]
    has_terminal: bool

    @property
    def signs_of_use(self) -> list[str]:
        """Why it may be someone's dev server or editor."""
        cpu = self.member.cpu
        signs = [f"listens on {', '.join(map(str, self.ports))}"] if self.ports else []
        signs += ["has a terminal"] if self.has_terminal else []
        return signs + (["CPU use unknown"] if cpu is None else [f"uses {cpu:.0f}% CPU"] if cpu >= BUSY_PERCENT else [])


def inspect(system: System, member: Member) -> Leftover | None:
    """None if it has ended."""
    if (handle := _handle(system, member.key)) is None:
        return None
    wanted = {"cmdline", "create_time", "net_connections"} | ({"terminal"} if psutil.POSIX else set())
    try:
        info = handle.as_dict(list(wanted))
    except psutil.NoSuchProcess:
        return None
    ports = {each.laddr.port for each in info["net_connections"] or () if each.status == psutil.CONN_LISTEN}
    command = shlex.join(info["cmdline"] or [member.name]).encode(errors="replace").decode()
    return Leftover(member, command, info["create_time"] or 0.0, tuple(sorted(ports)), bool(info.get("terminal")))


def end(system: System, keys: Iterable[Key], grace: float = GRACE_SECONDS) -> set[Key]:
    """Terminates them, kills those that ignore it, and returns any that are still there."""
    alive = set(keys)
    for signal in (psutil.Process.terminate, psutil.Process.kill):
        for key in alive:
            if handle := _handle(system, key):
                with suppress(psutil.Error):
                    signal(handle)
        deadline = time.monotonic() + grace
        while (alive := {key for key in alive if _is_there(system, key)}) and time.monotonic() < deadline:
            time.sleep(0.05)
    return alive


def _is_there(system: System, key: Key) -> bool:
    process = system.process(key[0])
    return process is not None and process.key == key


def _handle(system: System, key: Key) -> psutil.Process | None:
    """The handle is made before the check, and psutil refuses to signal a pid that was reused after that."""
    try:
        handle = psutil.Process(key[0])
    except psutil.Error:
        return None
    return handle if _is_there(system, key) else None
