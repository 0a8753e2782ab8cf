"""Ending processes."""

import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

from paseo_ops.memory.model import Key
from paseo_ops.memory.system import System

GRACE_SECONDS = 3.0


def end(system: System, keys: Iterable[Key], grace: float = GRACE_SECONDS) -> set[Key]:
    """Terminates them, kills those that ignore it, and returns any that are still there."""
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


def is_there(system: System, key: Key) -> bool:
    process = system.process(key[0])
    return process is not None and process.key == key


def _handle(system: System, key: Key) -> psutil.Process | None:
    """The handle is made before the check, and psutil refuses to signal a pid that was reused after that."""
    try:
        handle = psutil.Process(key[0])
    except psutil.Error:
        return None
    return handle if is_there(system, key) else None
