"""What archived agents cost the server, and a real daemon."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
from playwright.sync_api import Browser

from benchmark.figures import WINDOW, Figure
from benchmark.rig import ROOT, rig, streamlit, wait_for
from benchmark.viewer import Viewer
from paseo_ops.config import Config
from paseo_ops.daemon.client import DaemonClient
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.home import Home

ARCHIVED = 50_000
LIVE = 20
LIVE_TITLE = "Live agent"
TWO_RELISTINGS = 2 * WINDOW + 5


def archived(browser: Browser) -> Iterator[Figure]:
    none, many = _crew_open(browser, 0), _crew_open(browser, ARCHIVED)
    yield Figure("50,000 archived: start until connected", many[0], "s", none[0] + 3, none[0])
    yield Figure("50,000 archived, Crew open: CPU", many[1], "%", 1.5 * none[1], none[1])
    yield Figure("50,000 archived, Crew open: server memory", many[2], "MB", 250, none[2])


def real_daemon(browser: Browser) -> Iterator[Figure]:
    """Against the throwaway daemon that BENCH_PASEO_HOME names, with its archived agents. Without one, nothing."""
    if not (path := os.environ.get("BENCH_PASEO_HOME")):
        return
    home = Home(Path(path))
    if not ((supervisor := home.supervisor_pid()) and (address := home.running_address())):
        raise SystemExit(f"No daemon runs in {path}.")
    processes = [psutil.Process(supervisor), *psutil.Process(supervisor).children()]

    def cpu_seconds() -> float:
        """With the commands that they have run, such as git."""
        return sum(sum(each.cpu_times()[:4]) for each in processes)

    def percent_alone() -> float:
        before = cpu_seconds()
        time.sleep(TWO_RELISTINGS)
        return 100 * (cpu_seconds() - before) / TWO_RELISTINGS

    with tempfile.TemporaryDirectory(prefix="paseo-bench-") as folder:
        variables = {"PASEO_HOME": path, "PASEO_HOST": address, "PASEO_OPS_DATA_DIR": f"{folder}/data"}
        with _live_agents(Config.model_validate({name.lower(): value for name, value in variables.items()}), folder):
            # A daemon goes on working for a while after its start, and as a baseline that would flatter us.
            alone, viewer = min(percent_alone(), percent_alone()), Viewer(browser, "")
            before, began = cpu_seconds(), time.monotonic()
            with streamlit(ROOT / "app.py", variables) as (_, url):
                httpx.get(f"{url}/healthz", trust_env=False, timeout=60)
                answered = time.monotonic()
                viewer.open(f"{url}/crew")
                shown = time.monotonic()
                viewer.page.get_by_text(LIVE_TITLE).first.wait_for()
                viewer.rest(answered + TWO_RELISTINGS - time.monotonic())
                with_us = 100 * (cpu_seconds() - before) / TWO_RELISTINGS
                viewer.close()
    yield Figure("Real daemon: start until its live agents are on screen", shown - began, "s", 3)
    yield Figure("Real daemon: the same, from the server's first answer", shown - answered, "s", 3)
    yield Figure("Real daemon: its CPU, from our connecting", with_us, "%", alone + 2, alone)


@contextmanager
def _live_agents(config: Config, directory: str) -> Iterator[None]:
    """Each is loaded and has had a turn. No client stays connected meanwhile, and they are archived afterwards."""
    with _commands(config) as commands:
        workspace = commands.open_workspace(directory)
        made = [commands.create(workspace, f"{LIVE_TITLE} {n}", {"provider": "scripted"}, {}) for n in range(LIVE)]
        for agent in made:
            commands.send(agent.id, "@say Ready.")
    try:
        yield
    finally:
        with _commands(config) as commands:
            for agent in made:
                commands.archive(agent.id)


@contextmanager
def _commands(config: Config) -> Iterator[Commands]:
    client = DaemonClient(config, lambda: None)
    client.start()
    try:
        wait_for(lambda: client.view.connected)
        yield Commands(client)
    finally:
        client.stop()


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
