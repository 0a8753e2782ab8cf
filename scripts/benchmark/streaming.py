"""What it costs to follow agents that are all talking at once."""

import time
from collections.abc import Iterator

from playwright.sync_api import Browser

from benchmark.figures import Figure
from benchmark.rig import WARM_SECONDS, rig

AGENTS = 50
CHUNKS_A_SECOND = 10
CPU_SECONDS = 30
LONG_TURN_SECONDS = 120
RUSH = 10
"""For the memory figure they stream this many times as fast, so that two minutes stand for twenty."""


def streaming(browser: Browser) -> Iterator[Figure]:
    with rig() as running:
        time.sleep(WARM_SECONDS)
        quiet = running.server.cpu_percent(CPU_SECONDS)
        running.daemon.stream(AGENTS, CHUNKS_A_SECOND)
        time.sleep(2)
        yield Figure(
            f"CPU, {AGENTS} agents streaming {CHUNKS_A_SECOND} chunks a second",
            running.server.cpu_percent(CPU_SECONDS),
            "%",
            15,
            quiet,
        )

        running.daemon.stream(AGENTS, RUSH * CHUNKS_A_SECOND)
        time.sleep(LONG_TURN_SECONDS / 2)
        halfway = running.megabytes
        time.sleep(LONG_TURN_SECONDS / 2)
        yield Figure("Server memory at the end of a long turn", running.megabytes, "MB", 1.05 * halfway, halfway)
