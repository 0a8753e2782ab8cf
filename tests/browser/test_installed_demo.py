import re
import subprocess
import sys

import psutil
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from paseo_ops.memory.scanner import this_system
from tests.support.receiver import Receiver
from tests.support.server import ROOT, Server
from tests.support.waiting import until

TEAL = "#0f766e"
ROWS = "[data-testid=stMain] li.row:not(.group)"


def install(folder):
    """From a wheel. Only its dependencies come from this environment."""
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    [wheel] = folder.glob("*.whl")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", folder / "site", wheel], check=True)
    return folder / "site"


def check_the_look(visit, server):
    """The Inbox's first screen holds twelve rows, and axe finds nothing serious in our components, light or dark."""
    for scheme in ("light", "dark"):
        tab = visit(server, viewport={"width": 1440, "height": 900}, color_scheme=scheme, bypass_csp=True)
        expect(tab.page.locator(ROWS).nth(11)).to_be_in_viewport(ratio=1)
        for page, title in {"Inbox": "Migrate", "Crew": "Payment", "Todos": "Export orders"}.items():
            tab.go(page)
            tab.row(title).get_by_role("button", name="More actions").click()
            found = Axe().run(tab.page, ".stBidiComponent, .ops-openers").response["violations"]
            serious = [each for each in found if each["impact"] in ("serious", "critical")]
            assert [(each["id"], node["html"]) for each in serious for node in each["nodes"]] == []
            tab.page.keyboard.press("Escape")
        tab.page.close()


def test_the_installed_demo_shows_every_state_at_390_px_and_touches_nothing_real(visit, sim, cleanup, tmp_path):
    site, real, temporary = install(tmp_path), tmp_path / "real", tmp_path / "temporary"
    temporary.mkdir()
    receiver = cleanup.enter_context(Receiver())
    variables = {"PYTHONPATH": site, "TMPDIR": temporary, "PASEO_OPS_DATA_DIR": real, "PASEO_OPS_NOTIFY": receiver.url}
    variables |= {"PASEO_HOST": sim.address, "PASEO_OPS_PASSWORD": "ignored"}
    command = [site / "bin" / "paseo-ops", "demo"]
    server = cleanup.enter_context(Server(tmp_path / "demo.log", variables, command, cwd=tmp_path)).ready()

    tab = visit(server, viewport={"width": 390, "height": 844})
    expect(tab.main).to_contain_text("This is a demo.")
    expect(tab.page).to_have_title(re.compile(r"\(\d+\) Inbox"))
    expect(tab.row("Build the release")).to_contain_text("Nothing heard for 23 min")
    expect(tab.row("Fix the search index")).to_contain_text("7 times: Command · npm run index")
    expect(tab.row("Migrate")).to_have_css("--st-primary-color", TEAL)
    expect(tab.main.get_by_role("searchbox")).to_be_hidden()
    tab.main.get_by_label("Filters").click()
    expect(tab.main.get_by_role("searchbox")).to_be_visible()
    for page, landmark in {
        "Settings": "Auto open",
        "Todos": "Overdue",
        "Memory": re.compile("Reclaim.*Leftovers", re.S),
        "Crew": "Payment",
    }.items():
        tab.page.get_by_test_id("stExpandSidebarButton").click()
        tab.go(page)
        expect(tab.sidebar).to_have_attribute("data-collapsed", "true")
        expect(tab.main).to_contain_text(landmark)
        assert tab.main.evaluate("main => main.scrollWidth <= main.clientWidth")
        expect(tab.page.get_by_role("navigation", name="Main pages")).to_contain_text(re.compile(r"Inbox\d+"))
        if page in ("Todos", "Crew"):
            assert tab.page.locator(ROWS).first.bounding_box()["y"] < 844 / 2
    expect(tab.main.locator(".tile .value").filter(has_not_text="0")).to_have_count(6)
    ids = tab.main.get_by_role("listitem").evaluate_all("rows => rows.map(row => row.dataset.id)")
    tab.page.close()
    check_the_look(visit, server)

    started = psutil.Process(server.process.pid).children(recursive=True)
    markers = {process.pid: process.markers for process in this_system().processes()}
    held = [psutil.Process(pid) for pid, found in markers.items() if found and found.agent in ids]
    assert len(held) > 10
    assert sum(each.memory_info().rss for each in held) < 500 << 20
    server.stop()
    until(lambda: not any(temporary.iterdir()))
    until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in started + held))
    assert (real.exists(), sim.requests, receiver.accepted) == (False, {}, [])
    assert "Traceback" not in server.output
