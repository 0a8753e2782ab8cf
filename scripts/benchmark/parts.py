"""The measurements. Each yields its figures as it gets them."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from statistics import median, quantiles
from typing import NamedTuple

import psutil
from playwright.sync_api import Browser

from benchmark.remote import RemoteViewer
from benchmark.rig import Rig, rig, wait_for
from benchmark.viewer import ROW, Viewer
from paseo_ops.config import Config
from paseo_ops.daemon.client import DaemonClient
from paseo_ops.daemon.home import Home
from paseo_ops.memory.scanner import Scanner, this_system

WINDOW = 60
"""Seconds: one backstop listing and six samples."""
PAGES = {
    "Inbox": ("/", ROW),
    "Crew": ("/crew", ROW),
    "Memory": ("/memory", ROW),
    "Memory, with its charts": ("/memory", ".st-key-history .scatterlayer .trace"),
    "Todos": ("/todos", ROW),
    "Report": ("/report", ".board:not(.narrow) :is(.tile, .empty)"),
    "Hosts": ("/hosts", ROW),
    "Activity": ("/activity", ".board:not(.narrow) :is(.title, .empty)"),
    "Settings": ("/settings", ".st-key-save_general"),
}


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    limit: float
    baseline: float | None = None


def speed(browser: Browser) -> Iterator[Figure]:
    with rig() as large:
        viewer = Viewer(browser, large.url)
        viewer.open("/crew")
        delays, relisting = _delays(large, [viewer], 40), 0.5 + _timed(lambda: _list_everything(large))
        yield Figure("Daemon change to screen, median", median(delays), "s", min(0.4, 0.2 * relisting), relisting)
        yield Figure("Daemon change to screen, p95", _p95(delays), "s", 1, relisting)
        yield Figure("Click to dialog, median", median(_click_to_dialog(viewer) for _ in range(11)), "s", 0.3)
        viewer.page.goto("about:blank")

        scanner, daemon_pid = Scanner(this_system()), Home(large.folder / "home").supervisor_pid()
        bare = _timed(lambda: list(psutil.process_iter(["environ"])))
        yield Figure("One memory sample", _timed(lambda: scanner.scan(daemon_pid)), "s", 1.5 * bare, bare)
        viewer.close()
    with rig(20_000) as largest:
        viewer = Viewer(browser, largest.url)
        viewer.open("/crew")
        delay, relisting = median(_delays(largest, [viewer], 21)), 0.5 + _timed(lambda: _list_everything(largest))
        yield Figure("20,000 agents: change to screen, median", delay, "s", 0.5 * relisting, relisting)
        viewer.close()


def load(browser: Browser) -> Iterator[Figure]:
    with rig() as large:
        time.sleep(15)
        alone = _cpu_percent(large)
        yield Figure("CPU with no viewer", alone, "%", 3)
        viewers = [Viewer(browser, large.url) for _ in range(20)]
        for viewer, (path, selector) in zip(viewers[:5], list(PAGES.values())[:5], strict=True):
            viewer.open(path, selector)
        time.sleep(5)
        yield Figure("CPU for each idle viewer", (_cpu_percent(large) - alone) / 5, "%", 1)

        for viewer in viewers[:5]:
            viewer.page.goto("about:blank")
        viewers[0].open("/crew")
        one = _watched(large, viewers[:1])
        remote = [RemoteViewer(large.url, "crew") for _ in range(19)]
        elsewhere = _watched(large, [viewers[0], *remote])
        yield Figure("20 viewers, 19 with no browser: change to screen, p95", elsewhere[2], "s", 2, one[2])
        for each in remote:
            each.close()
        for viewer in viewers[1:]:
            viewer.open("/crew")
        twenty = _watched(large, viewers)
        yield Figure("20 viewers: daemon requests a minute", twenty[0], "", one[0], one[0])
        yield Figure("20 viewers: scans a minute", twenty[1], "", one[1], one[1])
        yield Figure("20 viewers, all in Chromium here: change to screen, p95", twenty[2], "s", 2, one[2])
        yield Figure("20 viewers: server memory", large.megabytes, "MB", 250)
        for viewer in viewers:
            viewer.close()


def churn(browser: Browser) -> Iterator[Figure]:
    """Twenty changes a second for ten minutes, while a viewer opens one page after another."""
    with rig() as large:
        large.daemon.churn(20)
        viewer, readings = Viewer(browser, large.url), []
        for _ in range(10):
            end = time.monotonic() + 60
            for path, selector in PAGES.values():
                viewer.open(path, selector)
                viewer.rest(4)
            viewer.open("/crew")
            viewer.rest(max(0, end - time.monotonic()))
            readings.append(large.megabytes)
        viewer.close()
    yield Figure("Server memory under churn, highest", max(readings), "MB", 250)
    # Streamlit keeps a closed tab's session for two minutes, so only then can the level be steady.
    yield Figure("Server memory after 10 minutes, against after 3", readings[-1], "MB", 1.05 * readings[2], readings[2])


def scale(browser: Browser) -> Iterator[Figure]:
    usual = _profile(browser, 2_000, 1_000)
    for name, size in (("20,000 agents", (20_000, 1_000)), ("10,000 todos", (2_000, 10_000))):
        for (what, unit), value in _profile(browser, *size).items():
            yield Figure(f"{name}: {what}", value, unit, 10 * usual[what, unit], usual[what, unit])


def _profile(browser: Browser, agents: int, todos: int) -> dict[tuple[str, str], float]:
    with rig(agents, todos) as large:
        viewer = Viewer(browser, large.url)
        figures = {("start until connected", "s"): large.start_seconds, ("opening Crew", "s"): viewer.opening("/crew")}
        figures["change to screen", "s"] = median(_delays(large, [viewer], 11))
        figures["opening Todos", "s"] = viewer.opening("/todos")
        ticks = (_tick(viewer, done) for done in range(1, 6))
        figures["ticking a subtask", "s"] = median(ticks)
        figures["server memory", "MB"] = large.megabytes
        viewer.close()
    return figures


def _tick(viewer: Viewer, count: int) -> float:
    if count == 1:
        viewer.click(ROW, ".opened")
    viewer.rest(0.5)
    return viewer.click(".opened + .row [role=checkbox]", ".opened .facts", f"{count % 2} of 2")


def _change_to_screen(large: Rig, viewers: Sequence[Viewer | RemoteViewer]) -> list[float]:
    """Seconds from one change in the daemon until each viewer has it."""
    title = uuid.uuid4().hex
    for viewer in viewers:
        viewer.expect(title)
    changed_at = large.daemon.rename(title)
    return [viewer.shown_at() - changed_at for viewer in viewers]


def _delays(large: Rig, viewers: Sequence[Viewer], changes: int) -> list[float]:
    delays = []
    for _ in range(changes):
        viewers[0].rest(0.6)
        delays += _change_to_screen(large, viewers)
    return delays


def _click_to_dialog(viewer: Viewer) -> float:
    viewer.rest(1)
    seconds = viewer.click(".button.primary", "[role=dialog] .stButton button")
    viewer.page.get_by_role("button", name="Cancel").click()
    viewer.page.get_by_role("dialog").wait_for(state="detached")
    return seconds


def _watched(large: Rig, viewers: Sequence[Viewer | RemoteViewer]) -> tuple[int, int, float]:
    """Daemon requests, scans and the p95 of delays, over one window with a change every three seconds."""
    began, requests, delays = time.monotonic(), large.daemon.requests(), []
    scans = {large.metric("sample_timestamp_seconds")}
    for second in range(3, WINDOW + 1, 3):
        if time.monotonic() < began + second:
            delays += _change_to_screen(large, viewers)
        time.sleep(max(0, began + second - time.monotonic()))
        scans.add(large.metric("sample_timestamp_seconds"))
    return large.daemon.requests() - requests, len(scans) - 1, _p95(delays)


def _list_everything(large: Rig) -> None:
    config = Config.model_validate({"paseo_home": large.folder / "home", "paseo_host": large.daemon.address()})
    client = DaemonClient(config, lambda: None)
    client.start()
    wait_for(lambda: client.view.connected)
    client.stop()


def _cpu_percent(large: Rig) -> float:
    return large.server.cpu_percent(WINDOW)


def _timed(call: Callable[[], object]) -> float:
    """The median of nine, after one to warm up."""
    seconds = []
    for _ in range(10):
        began = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - began)
    return median(seconds[1:])


def _p95(values: Sequence[float]) -> float:
    return quantiles(values, n=20, method="inclusive")[-1]
