"""A small program that runs one check, and leaves none of its processes behind: `supervisor.py DIRECTORY COMMAND`.

It ends them when the command ends, or when its own standard input closes. The server holds the other end of that pipe,
so this also works if the server is killed.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil

CANNOT_START = (126, 127)
"""A shell's exit codes for a command that is not executable, or not found."""
PR_SET_CHILD_SUBREAPER = 36
GRACE_SECONDS = 2.0
INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP"),
)
"""The variables that a check inherits. It runs an agent's code, so it gets only what any login has."""


def supervise(directory: str, command: str) -> int:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Processes that detach become this one's children.
    variables = {name: os.environ[name] for name in INHERITED if name in os.environ} | {"CI": "true"}
    try:
        shell = subprocess.Popen(
            command, shell=True, cwd=directory, env=variables, stdin=subprocess.DEVNULL, start_new_session=True
        )
    except OSError as error:
        print(error)
        return CANNOT_START[0]
    over = threading.Event()

    def end_after(wait: Callable[[], object]) -> None:
        wait()
        over.set()

    for wait in (shell.wait, lambda: os.read(sys.stdin.fileno(), 1)):
        threading.Thread(target=end_after, args=[wait], daemon=True).start()
    over.wait()
    code = shell.returncode
    _end_descendants()
    if hasattr(os, "killpg"):  # Without a subreaper, an orphan is known only by its process group.
        with suppress(OSError):
            os.killpg(shell.pid, signal.SIGKILL)
    return 1 if code is None else code if code >= 0 else 128 - code


def _end_descendants() -> None:
    end = psutil.Process.terminate
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.Error):
                end(process)
        if psutil.wait_procs(descendants, GRACE_SECONDS)[1] and end is psutil.Process.kill:
            return  # Those left belong to another user, as after sudo.
        end = psutil.Process.kill


if __name__ == "__main__":
    sys.exit(supervise(*sys.argv[1:]))
