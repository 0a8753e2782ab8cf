"""Telling a shell in which Claude Code runs a command from its other children, such as MCP servers."""

import psutil

from paseo_ops.memory.model import Process
from paseo_ops.memory.system import DENIED

SHELLS = ("bash", "zsh", "sh")
SNAPSHOT = "shell-snapshots/snapshot-"
"""Each such shell starts by sourcing a copy of the user's profile, from a file with this in its path."""


def is_command_shell(process: Process) -> bool:
    if process.name.removesuffix(".exe") not in SHELLS:
        return False
    try:
        return any(SNAPSHOT in argument for argument in psutil.Process(process.pid).cmdline())
    except (psutil.Error, *DENIED):
        return False
