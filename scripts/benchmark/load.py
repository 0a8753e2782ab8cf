"""What viewers and a fleet that never rests cost the server."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from playwright.sync_api import Browser

from benchmark.figures import WINDOW, Figure, p95
from benchmark.remote import RemoteViewer
from benchmark.rig import Rig, rig
from benchmark.speed import change_delays, change_to_screen
from benchmark.viewer import PAGES, Viewer

IDLE_PAGES = ("Inbox", "Crew", "Memory", "Todos", "Hosts")
CROWD_SECONDS = 10


class _Window(NamedTuple):
    requests: int
    scans: int
    p95: float


def load(browser: Browser) -> Iterator[Figure]:
    with rig() as large:
        time.sleep(15)
        alone = large.server.cpu_percent(WINDOW)
        yield Figure("CPU with no viewer", alone, "%", 3)
        viewers = [Viewer(browser, large.url) for _ in IDLE_PAGES]
        for viewer, page in zip(viewers, IDLE_PAGES, strict=True):
            viewer.open(*PAGES[page])
        time.sleep(5)
        yield Figure("CPU for each idle viewer", (large.server.cpu_percent(WINDOW) - alone) / len(IDLE_PAGES), "%", 1)

        for viewer in viewers:
            viewer.page.goto("about:blank")
        viewers[0].open("/crew")
        one = _watched(large, viewers[:1])
        remote = [RemoteViewer(large.url, "crew") for _ in range(19)]
        twenty = _watched(large, [viewers[0], *remote])
        yield Figure("20 viewers, 19 with no browser: change to screen, p95", twenty.p95, "s", 1, one.p95)
        yield Figure("20 viewers: daemon requests a minute", twenty.requests, "", one.requests, one.requests)
        yield Figure("20 viewers: scans a minute", twenty.scans, "", one.scans, one.scans)
        for viewer in viewers:
            viewer.close()
        for each in remote:
            each.close()


def tabs(browser: Browser) -> Iterator[Figure]:
    """Twenty tabs of Crew in Chromium, on the server's own cores. The baseline is one."""
    with rig() as large:
        viewers, delays = list[Viewer](), []
        for count in (1, 20):
            while len(viewers) < count:
                viewers.append(Viewer(browser, large.url))
                viewers[-1].open("/crew")
            delays.append(p95(change_delays(large, viewers, 10)))
        yield Figure("20 Chromium tabs: change to screen, p95", delays[1], "s", 1, delays[0])
        yield Figure("20 Chromium tabs: server memory", large.megabytes, "MB", 250)
        for viewer in viewers:
            viewer.close()


def crowd(browser: Browser) -> Iterator[Figure]:
    """A hundred viewers with no browser, on five pages, while an agent changes every second."""
    with rig() as large:
        alone, megabytes = _cpu_under_changes(large), large.megabytes
        viewers = [RemoteViewer(large.url, PAGES[page][0].strip("/")) for page in IDLE_PAGES * 20]
        yield Figure("100 viewers, one change a second: CPU", _cpu_under_changes(large), "%", 50, alone)
        yield Figure("100 viewers: server memory", large.megabytes, "MB", 300, megabytes)
        for viewer in viewers:
            viewer.close()


def _cpu_under_changes(large: Rig) -> float:
    began, before = time.monotonic(), large.cpu_seconds
    for second in range(1, CROWD_SECONDS + 1):
        large.daemon.rename(f"Change at {time.time()}")
        time.sleep(max(0, began + second - time.monotonic()))
    return 100 * (large.cpu_seconds - before) / (time.monotonic() - began)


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


def _watched(large: Rig, viewers: Sequence[Viewer | RemoteViewer]) -> _Window:
    """A change every three seconds, unless a viewer still lacks the last: the next would hide it."""
    began, requests, delays = time.monotonic(), large.daemon.requests(), []
    scans = {large.metric("sample_timestamp_seconds")}
    for second in range(3, WINDOW + 1, 3):
        if time.monotonic() < began + second:
            delays += change_to_screen(large, viewers)
        time.sleep(max(0, began + second - time.monotonic()))
        scans.add(large.metric("sample_timestamp_seconds"))
    return _Window(large.daemon.requests() - requests, len(scans) - 1, p95(delays))
