"""The installed command, as a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

PASEO_OPS = Path(sys.executable).with_name("paseo-ops")


def environment(**variables):
    return {**os.environ, **{name: str(value) for name, value in variables.items()}}


def paseo_ops(*arguments, input="", cwd=None, **variables):
    return subprocess.run(
        [PASEO_OPS, *arguments],
        input=input,
        capture_output=True,
        text=True,
        timeout=60,
        cwd=cwd,
        env=environment(**variables),
    )
