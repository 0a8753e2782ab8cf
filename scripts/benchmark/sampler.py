"""What sampling costs when agents' processes have very many mapped regions."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from playwright.sync_api import Browser

from benchmark.figures import WINDOW, Figure
from benchmark.rig import rig
from paseo_ops.daemon.home import Home
from paseo_ops.memory.linux import smaps_figures
from paseo_ops.memory.scanner import Scanner, this_system

REGIONS = [30_000] * 5 + [3_000] * 20
"""For each process. The first are too long to read at all; the others can be read, but not all at every scan."""
FRAGMENTED = """
import mmap, os, select, sys
# Neighbours with the same protection would merge into one region.
kept = [mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, prot=1 + 2 * (each % 2)) for each in range(int(sys.argv[1]))]
os.write(1, b"ready\\n")
while not select.select([0], [], [], 1)[0]:
    kept.append(mmap.mmap(-1, 4096, mmap.MAP_PRIVATE))  # So that no earlier reading can be used again.
"""


def sampler(browser: Browser) -> Iterator[Figure]:
    with rig() as large, _fragmented() as pids:
        began = time.thread_time()
        for pid in pids:
            with open(f"/proc/{pid}/smaps", "rb") as smaps:  # noqa: PTH123
                smaps_figures(smaps.read())
        unbounded = time.thread_time() - began
        time.sleep(15)
        server = large.server.cpu_percent(WINDOW)
        yield Figure("CPU with no viewer, beside fragmented processes", server, "%", 5, 100 * unbounded / 10)
        scanner, began = Scanner(this_system()), time.perf_counter()
        scanner.scan(Home(large.folder / "home").supervisor_pid())
        yield Figure("The first memory sample beside them", time.perf_counter() - began, "s", 1, unbounded)


@contextmanager
def _fragmented() -> Iterator[list[int]]:
    with ExitStack() as stack:
        pids = []
        for number, regions in enumerate(REGIONS):
            command = [sys.executable, "-I", "-S", "-c", FRAGMENTED, str(regions)]
            marker = {"PASEO_AGENT_ID": f"fragmented-{number}"}
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=marker)
            stack.enter_context(process)
            assert process.stdout
            process.stdout.readline()
            pids.append(process.pid)
        yield pids
