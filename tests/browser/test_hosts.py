import re

from playwright.sync_api import expect

from paseo_ops.demo.simulator import Simulator
from paseo_ops.storage.settings import SettingsStore
from tests.support.fake_peer import FakePeer
from tests.support.fleets import add, tell

MARKUP = "<b>Deploy</b> ![x](/x.png)"


def test_a_peers_needs_join_the_inbox_until_it_goes_away(visit, run, sim, cleanup, tmp_path):
    other, old = cleanup.enter_context(Simulator(tmp_path / "other")), cleanup.enter_context(FakePeer())
    old.answer(404)
    deployer = add(other, MARKUP)
    (folder := tmp_path / "build").mkdir()
    SettingsStore(folder).change(lambda _: {"memory_floor_mb": 0})
    secrets = {"PASEO_OPS_PASSWORD": "act", "PASEO_OPS_READ_TOKEN": "se/same"}
    build = run(other, PASEO_OPS_DATA_DIR=folder, PASEO_OPS_NAME="build", **secrets)
    add(sim, "Local", script="@ask make")
    listed = build.url.replace("//", "//se/same@")
    server = run(sim, PASEO_OPS_PEERS=f"{listed},{listed.replace('127.0.0.1', 'localhost')},{old.url}")
    tab = visit(server)
    expect(tab.page).to_have_title("(1) Inbox · laptop · paseo-ops")
    expect(tab.sidebar).to_contain_text("laptop")

    tell(other, deployer, "@ask deploy --key hush")
    expect(tab.page).to_have_title("(2) Inbox · laptop · paseo-ops")
    expect(tab.titles()).to_have_text(["Local", MARKUP])
    link = tab.row("Deploy").get_by_role("link", name="Open on build")
    expect(link).to_have_attribute("href", re.compile(rf":{build.url.rpartition(':')[2]}/agent\?id={deployer.id}$"))
    expect(tab.row("Deploy")).not_to_contain_text("hush")
    expect(tab.main).to_contain_text("(too old)")

    tab.go("Hosts")
    expect(tab.row("build")).to_contain_text(re.compile("Online.*1 agent", re.S))
    build.kill()
    expect(tab.row("build")).to_contain_text(re.compile("Offline.*Its last data: 1 needs you.*last heard", re.S))
    expect(tab.page).to_have_title("(1) Hosts · laptop · paseo-ops")
    expect(tab.main).not_to_contain_text("se/same")
    assert "se/same" not in server.output


def test_a_first_run_leads_from_no_daemon_to_a_preset_and_a_todo(visit, run, sim, data):
    sim.go_away()
    sim.world.providers[0]["defaultModeId"] = "auto"  # Its second.
    tab = visit(run(sim, connected=False))
    expect(tab.main).to_contain_text("Next step: Get the daemon connected")
    expect(tab.main).to_contain_text("Missing: a connection to the daemon, a preset, a todo.")

    sim.come_back()
    tab.main.get_by_role("button", name=re.compile("^Use ")).first.click()
    tab.confirm("Save", "Preset saved")
    [preset] = SettingsStore(data).current.presets
    assert (preset.model, preset.mode) == ("small", "auto")
    tab.main.get_by_role("link", name="Go to Todos").click()
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("Todos")
    expect(tab.main).to_contain_text("Next step: Add a todo")
    tab.page.get_by_placeholder("Add a todo").fill("Write the docs")
    tab.page.keyboard.press("Enter")
    expect(tab.row("Write the docs")).to_be_visible()
    expect(tab.main).not_to_contain_text("Next step")
