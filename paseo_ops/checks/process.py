"""Running a check command under its supervisor, with a time limit, and keeping the end of its output."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from paseo_ops.checks import supervisor
from paseo_ops.words import escape_controls, strip_ansi

MAX_OUTPUT = 6_000
"""Bytes that are kept of the end of a check's output."""
POLL_SECONDS = 0.5


class Exit(NamedTuple):
    code: int | None
    """The exit code, or None if the command reached its time limit."""
    output: str


def run_command(command: str, directory: Path, seconds: float, go_on: Callable[[str], bool]) -> Exit | None:
    """Runs a command, or returns None if it was cut off. `go_on` is polled with the output, and False ends it."""
    tail, deadline = bytearray(), time.monotonic() + seconds
    arguments = [sys.executable, "-P", supervisor.__file__, str(directory), command]
    pipe = subprocess.PIPE
    process = subprocess.Popen(arguments, 0, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, start_new_session=True)
    assert process.stdin and process.stdout
    reader = threading.Thread(target=_keep_tail, args=(process.stdout, tail), name="check-output", daemon=True)
    reader.start()
    try:
        while process.poll() is None and time.monotonic() < deadline and go_on(_text(tail)):
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
        code = process.poll()
    finally:
        process.stdin.close()
        process.wait()
        reader.join(supervisor.GRACE_SECONDS)
    if code is None:
        return Exit(None, _text(tail)) if time.monotonic() >= deadline else None
    return Exit(code, _text(tail)) if code >= 0 else None


def _keep_tail(stream: IO[bytes], tail: bytearray) -> None:
    with stream:
        while chunk := stream.read(1 << 16):
            tail[:] = (tail + chunk)[-MAX_OUTPUT:]


def _text(output: bytearray) -> str:
    """The output as a terminal would leave it: without colours, and with only a progress bar's last state."""
    lines = strip_ansi(output.decode(errors="replace")).split("\n")
    return escape_controls("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)).strip("\n")
