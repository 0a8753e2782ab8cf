import csv
import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.fleets import add, delete

LONG_AGO = "2020-01-01T00:00:00.000Z"


@pytest.fixture(autouse=True)
def sampling(settings):
    settings(sample_seconds=10)


def holding(sim, title, megabytes, workspace="shop", **fields):
    agent = add(sim, title, workspace=workspace, **fields)
    sim.do(agent.spawn, "claude", megabytes)
    return agent


def test_memory_is_charted_listed_and_reclaimed_with_proof(run, sim, visit):
    fresh = holding(sim, "=Fresh", 60, "docs")
    stale = [holding(sim, title, 10, lastUserMessageAt=LONG_AGO) for title in ("Stale one", "Stale two")]
    tab = visit(run(sim), "/memory")
    expect(tab.tile("Commit memory").first).to_contain_text("3 instances in 2 workspaces")
    expect(tab.sidebar).to_contain_text("3 instances")
    expect(tab.main.locator(".st-key-now .ytick")).to_have_text(["docs", "shop"])
    expect(tab.main.locator(".st-key-now .bars .point")).to_have_count(3)
    expect(tab.row("Stale one")).to_contain_text("Can close")
    expect(tab.row("=Fresh")).not_to_contain_text("Can close")
    tab.main.get_by_text("24 h").click()
    tab.press("Refresh")
    expect(tab.main.locator(".st-key-history .legendtext")).to_have_text(["docs", "shop"])

    with tab.page.expect_download() as download:
        tab.press("CSV")
    first = next(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert (first["title"], int(first["commit_bytes"]) >> 20 in range(60, 80)) == ("'=Fresh", True)

    tab.press(re.compile(r"Reclaim .*iB"))
    expect(tab.dialog).to_contain_text("This should free about")
    sim.do(sim.world.message, stale[1], "@sleep 600")
    tab.press("Close 2 agents")
    expect(tab.dialog).to_contain_text("1 of 2 done.")
    expect(tab.dialog.get_by_role("listitem").filter(has_text="Stale one")).to_contain_text(
        re.compile(r"Freed 1\d MiB")
    )
    expect(tab.dialog.get_by_role("listitem").filter(has_text="Stale two")).to_contain_text("sent another message")
    tab.cancel("Done")

    tab.act("=Fresh", "Close")
    tab.press("Close agent")
    receipt = tab.main.get_by_role("status").filter(has_text="=Fresh: Closed. Freed 6")
    expect(receipt).to_be_visible()
    tab.press("Refresh")
    expect(tab.row("=Fresh")).to_be_hidden()
    expect(tab.main.get_by_role("row", name="=Fresh")).to_contain_text(re.compile(r"claude 6\d MiB"))
    tab.page.reload()
    expect(receipt).to_be_visible()
    tab.press("Dismiss")
    expect(receipt).to_be_hidden()
    assert [agent.loaded for agent in (fresh, *stale)] == [False, False, True]
    assert not fresh.record["archivedAt"]


def test_leftovers_that_may_be_in_use_start_unticked_and_are_spared(run, sim, visit):
    agent = add(sim, "Gone")
    sim.do(agent.spawn, "vite", 8, "detach", "listen")
    sim.do(agent.spawn, "esbuild", 4, "detach")
    sim.do(agent.close)
    tab = visit(run(sim), "/memory")
    tab.act("Gone", "End leftovers")
    server, idle = (tab.dialog.get_by_test_id("stCheckbox").filter(has_text=name) for name in ("vite", "esbuild"))
    expect(server).to_contain_text("listens on")
    expect(server.get_by_role("checkbox")).not_to_be_checked()
    expect(idle.get_by_role("checkbox")).to_be_checked()
    expect(tab.dialog).to_contain_text("holder.py vite 8")
    spared = int(re.search(r"pid (\d+)", server.inner_text())[1])
    tab.press("End 1 process")
    expect(tab.main).to_contain_text("Gone: Ended 1 process")
    expect(tab.row("Gone")).not_to_contain_text("esbuild")
    assert psutil.Process(spared).name() == "vite"

    delete(sim, agent)
    expect(tab.row("Gone")).to_contain_text("Deleted or archived")
    tab.settled()
    tab.act("Gone", "End leftovers")
    expect(tab.dialog).to_contain_text(f"In {psutil.Process(spared).cwd()}")
    server.get_by_text("running for").click()
    tab.press("End 1 process")
    expect(tab.main).to_contain_text(f"vite (pid {spared})")
    expect(tab.row("Gone")).to_be_hidden()


def test_a_daemon_on_another_host_is_not_given_this_hosts_memory(run, sim, visit, tmp_path):
    holding(sim, "Elsewhere", 4)
    tab = visit(run(sim, PASEO_HOME=tmp_path / "another"), "/memory")
    expect(tab.main).to_contain_text("The daemon runs on another host")
    expect(tab.sidebar).to_contain_text("Memory unknown")
    expect(tab.tile("Available")).to_be_hidden()


def test_an_agent_that_takes_too_much_is_raised_charted_and_left_running(run, sim, visit, settings):
    settings(agent_limit_mb=30, memory_floor_mb=10**9)
    hog = holding(sim, "Hog", 40, script="@sleep 600")
    tab = visit(run(sim))
    expect(tab.row("Hog")).to_contain_text("over the limit of 30 MiB")
    for label in ("Stop", "Close"):
        expect(tab.row("Hog").get_by_role("button", name=label, exact=True)).to_be_visible()
    tab.act("Hog", "Mark as seen")
    tab.look_away()
    expect(tab.row("Hog")).to_be_hidden()

    tab.sidebar.get_by_role("link", name="1 instance").click()
    expect(tab.row("under the floor")).to_contain_text("Low memory")
    expect(tab.row("Hog")).to_contain_text("over the limit")
    tab.row("Hog").get_by_role("button", name="Hog", exact=True).click()
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("Hog")
    tab.main.locator("summary", has_text="Memory").click()
    expect(tab.main.locator(".st-key-agent_memory .legendtext")).to_have_text(["Commit", "Resident"])
    expect(tab.main).to_contain_text(re.compile(r"Its peak was 4\d MiB"))
    assert hog.record["status"] == "running"
