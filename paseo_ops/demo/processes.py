"""Real, small processes that carry Paseo's markers, so that the scanner runs unchanged."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

HOLDER = Path(__file__).with_name("holder.py")


class StandInProcess:
    def __init__(self, markers: Mapping[str, str], name: str, megabytes: int, *flags: str) -> None:
        self.detached = "detach" in flags
        # Python cannot start on Windows without SYSTEMROOT.
        environment = {"SYSTEMROOT": os.environ.get("SYSTEMROOT", ""), **markers}
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", str(HOLDER), name, str(megabytes), *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
        assert self._process.stdout
        self._process.stdout.readline()
        threading.Thread(target=self._process.wait, daemon=True).start()  # Leaves no zombie if it is signalled.

    def end(self) -> None:
        assert self._process.stdin and self._process.stdout
        if not self._process.stdin.closed:
            self._process.stdin.close()
            self._process.stdout.read()  # Ends with the process, even a detached one.
            self._process.stdout.close()
