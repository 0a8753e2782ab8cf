"""Real processes with an agent's marker. Each lives until its standard input closes, so none outlives its test."""

import os
import subprocess
import sys
from contextlib import contextmanager

PRELUDE = """
import mmap, os, signal, socket, subprocess, sys
def hold():
    os.write(1, b"%d\\n" % os.getpid())
    os.read(0, 1)
    os._exit(0)
"""
LEAVE_MAIN_THREAD = """
import ctypes, threading
threading.Thread(target=hold).start()
ctypes.CDLL(None).pthread_exit(None)
"""
NOBODY = 65_534


@contextmanager
def marked(agent_id, code="", holders=1):
    """Runs the code and then `hold()`. `pids` lists the processes that got there."""
    command = [sys.executable, "-I", "-S", "-c", f"{PRELUDE}\n{code}\nhold()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env={"PASEO_AGENT_ID": agent_id}, start_new_session=True, **pipes) as process:
        process.pids = [int(process.stdout.readline()) for _ in range(holders)]
        yield process


def lose_write_access(folder):
    """Modes do not bind root. The folders above are closed to other users, so paths are relative from here on."""
    os.chdir(folder)
    folder.chmod(0o555)
    if os.geteuid() == 0:
        os.setuid(NOBODY)
