"""What archived agents cost the server, and a real daemon."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from playwright.sync_api import Browser

from benchmark.figures import WINDOW, Figure
from benchmark.rig import rig, wait_for
from benchmark.viewer import Viewer
from paseo_ops.config import Config
from paseo_ops.daemon.home import Home
from paseo_ops.services import Services

ARCHIVED = 50_000


def archived(browser: Browser) -> Iterator[Figure]:
    none, many = _crew_open(browser, 0), _crew_open(browser, ARCHIVED)
    yield Figure("50,000 archived: start until connected", many[0], "s", none[0] + 3, none[0])
    yield Figure("50,000 archived, Crew open: CPU", many[1], "%", 1.5 * none[1], none[1])
    yield Figure("50,000 archived, Crew open: server memory", many[2], "MB", 250, none[2])


def real_daemon(browser: Browser) -> Iterator[Figure]:
    """Against the throwaway daemon that BENCH_PASEO_HOME names, with whatever agents it has. Without one, nothing."""
    if not (home := os.environ.get("BENCH_PASEO_HOME")):
        return
    if not (supervisor := Home(Path(home)).supervisor_pid()):
        raise SystemExit(f"No daemon runs in {home}.")
    processes = [psutil.Process(supervisor), *psutil.Process(supervisor).children()]

    def percent() -> float:
        before = sum(sum(each.cpu_times()[:2]) for each in processes)
        time.sleep(WINDOW + 5)
        return 100 * (sum(sum(each.cpu_times()[:2]) for each in processes) - before) / (WINDOW + 5)

    alone = percent()
    with tempfile.TemporaryDirectory(prefix="paseo-bench-") as data:
        fields = {"paseo_home": home, "paseo_host": Home(Path(home)).running_address(), "paseo_ops_data_dir": data}
        began = time.monotonic()
        with Services.running(Config.model_validate(fields), "") as services:
            wait_for(lambda: services.fleet().daemon.connected)
            yield Figure("Real daemon: start until its live agents are published", time.monotonic() - began, "s", 3)
            time.sleep(WINDOW / 4)  # The first fetches are not paced.
            yield Figure("Real daemon: its CPU", percent(), "%", alone + 2, alone)


def _crew_open(browser: Browser, count: int) -> tuple[float, float, float]:
    """Seconds until connected, then percent of a core and megabytes while one agent changes every second."""
    with rig(archived=count) as large:
        viewer = Viewer(browser, large.url)
        viewer.open("/crew")
        viewer.rest(WINDOW / 4)
        large.server.cpu_percent()
        for _ in range(WINDOW):
            large.daemon.rename(f"Renamed at {time.time()}")
            viewer.rest(1)
        figures = large.start_seconds, large.server.cpu_percent(), large.megabytes
        viewer.close()
    return figures
