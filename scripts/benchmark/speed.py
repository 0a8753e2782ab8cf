"""How soon a change or a click is on screen, and how that grows with the data."""

import uuid
from collections.abc import Iterator, Sequence
from statistics import median

import psutil
from playwright.sync_api import Browser

from benchmark.figures import Figure, p95, timed
from benchmark.remote import RemoteViewer
from benchmark.rig import Rig, rig, wait_for
from benchmark.viewer import ROW, Viewer
from paseo_ops.config import Config
from paseo_ops.daemon.client import DaemonClient
from paseo_ops.daemon.home import Home
from paseo_ops.memory.scanner import Scanner, this_system


def speed(browser: Browser) -> Iterator[Figure]:
    with rig() as large:
        viewer = Viewer(browser, large.url)
        viewer.open("/crew")
        delays, relisting = change_delays(large, [viewer], 40), 0.5 + timed(lambda: _list_everything(large), 9)
        yield Figure("Daemon change to screen, median", median(delays), "s", 0.1 * relisting, relisting)
        yield Figure("Daemon change to screen, p95", p95(delays), "s", 1, relisting)
        yield Figure("Click to dialog, median", median(_click_to_dialog(viewer) for _ in range(11)), "s", 0.3)
        viewer.page.goto("about:blank")

        scanner, daemon_pid = Scanner(this_system()), Home(large.folder / "home").supervisor_pid()
        bare = timed(lambda: list(psutil.process_iter(["environ"])), 9)
        yield Figure("One memory sample", timed(lambda: scanner.scan(daemon_pid), 9), "s", 1.5 * bare, bare)
        viewer.close()
    with rig(20_000) as largest:
        viewer = Viewer(browser, largest.url)
        viewer.open("/crew")
        delay, relisting = (
            median(change_delays(largest, [viewer], 21)),
            0.5 + timed(lambda: _list_everything(largest), 9),
        )
        yield Figure("20,000 agents: change to screen, median", delay, "s", 0.05 * relisting, relisting)
        viewer.close()


def scale(browser: Browser) -> Iterator[Figure]:
    usual = _profile(browser, 2_000, 1_000)
    for name, size in (("20,000 agents", (20_000, 1_000)), ("10,000 todos", (2_000, 10_000))):
        for (what, unit), value in _profile(browser, *size).items():
            yield Figure(f"{name}: {what}", value, unit, 10 * usual[what, unit], usual[what, unit])


def _profile(browser: Browser, agents: int, todos: int) -> dict[tuple[str, str], float]:
    with rig(agents, todos) as large:
        viewer = Viewer(browser, large.url)
        figures = {("start until connected", "s"): large.start_seconds, ("opening Crew", "s"): viewer.opening("/crew")}
        figures["change to screen", "s"] = median(change_delays(large, [viewer], 11))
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


def change_to_screen(large: Rig, viewers: Sequence[Viewer | RemoteViewer]) -> list[float]:
    """Seconds from one change in the daemon until each viewer has it."""
    title = uuid.uuid4().hex
    for viewer in viewers:
        viewer.expect(title)
    changed_at = large.daemon.rename(title)
    return [viewer.shown_at() - changed_at for viewer in viewers]


def change_delays(large: Rig, viewers: Sequence[Viewer], changes: int) -> list[float]:
    delays = []
    for _ in range(changes):
        viewers[0].rest(0.6)
        delays += change_to_screen(large, viewers)
    return delays


def _click_to_dialog(viewer: Viewer) -> float:
    viewer.rest(1)
    seconds = viewer.click(".button.primary", "[role=dialog] .stButton button")
    viewer.page.get_by_role("button", name="Cancel").click()
    viewer.page.get_by_role("dialog").wait_for(state="detached")
    return seconds


def _list_everything(large: Rig) -> None:
    config = Config.model_validate({"paseo_home": large.folder / "home", "paseo_host": large.daemon.address()})
    client = DaemonClient(config, lambda: None)
    client.start()
    wait_for(lambda: client.view.connected)
    client.stop()
