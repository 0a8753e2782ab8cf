"""How soon a page is there, and what keeping it up to date costs."""

import time
from collections import defaultdict
from collections.abc import Iterator
from statistics import mean, median

from playwright.sync_api import Browser

from benchmark.figures import Figure
from benchmark.remote import RemoteViewer
from benchmark.rig import BARE_FRAME, EMPTY_APP, WARM_SECONDS, Rig, other_app, rig
from benchmark.viewer import PAGES, ROW, Viewer
from paseo_ops.ui.feed import HEARTBEAT_SECONDS

ROUNDS = 7
CHANGES = 20
CROWD = 21
WITH_CHARTS = "Memory, with its charts"
BARE = "a bare sidebar, input and component"


def opening(browser: Browser) -> Iterator[Figure]:
    """Each round takes every page and the baseline in turn, so that a slow spell of the machine falls on all."""
    with rig() as large, other_app(large.folder, EMPTY_APP) as empty, other_app(large.folder, BARE_FRAME) as bare:
        viewer = Viewer(browser, large.url)
        viewer.open("/crew")
        agent = {"an agent": (f"/agent?id={viewer.page.locator('.row').first.get_attribute('data-id')}", ".row")}
        addresses = {"": (empty, "h1"), **PAGES, **agent, BARE: (bare, ROW)}
        linked = [name for name in PAGES if name not in (WITH_CHARTS, "Hosts")]  # Hosts has a link only with peers.
        opened, switched = defaultdict(list), defaultdict(list)
        for _ in range(1 + ROUNDS):  # The first fills the browser's cache.
            for name, (path, selector) in addresses.items():
                opened[name].append(viewer.open(path, selector))
            viewer.open(*PAGES[linked[-1]])
            for name in linked:
                switched[name].append(viewer.switch(name, PAGES[name][1]))
        viewer.close()
    baseline = median(opened.pop("")[1:])
    for name, seconds in opened.items():
        limit = None if name in (BARE, WITH_CHARTS) else 1.75 * baseline
        yield Figure(f"Opening {name}", median(seconds[1:]), "s", limit, baseline)
    for name, seconds in switched.items():
        yield Figure(f"Switching to {name}", median(seconds[1:]), "s", baseline, baseline)


def viewers(browser: Browser) -> Iterator[Figure]:
    """The baseline is what the same changes cost the server with nobody watching."""
    with rig() as large:
        time.sleep(WARM_SECONDS)
        for page in ("crew", "", "todos"):
            name, alone = page.title() or "Inbox", _milliseconds_a_change(large)
            crowd = [RemoteViewer(large.url, page)]
            one = _milliseconds_a_change(large)
            crowd += [RemoteViewer(large.url, page) for _ in range(CROWD - 1)]
            many = _milliseconds_a_change(large)
            yield Figure(f"Server CPU for a change, with one viewer of {name}", one - alone, "ms", 10, alone)
            yield Figure("The same for each further viewer", (many - one) / (CROWD - 1), "ms", 1, one)
            for viewer in crowd:
                viewer.close()
            time.sleep(HEARTBEAT_SECONDS)


def _milliseconds_a_change(large: Rig) -> float:
    """The mean of the middle half, which leaves out the samples and listings that fall in some of the windows."""
    spent = []
    for number in range(CHANGES):
        before = large.cpu_seconds
        large.daemon.rename(f"Change {number} at {time.time()}")
        time.sleep(0.3)
        spent.append(large.cpu_seconds - before)
    return 1_000 * mean(sorted(spent)[CHANGES // 4 : -CHANGES // 4])
