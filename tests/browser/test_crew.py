import re

from playwright.sync_api import expect

from tests.support.fleets import add, prompts, tell
from tests.support.launching import WORK
from tests.support.waiting import until


def test_each_control_is_confirmed_and_reaches_the_daemon(run, sim, visit):
    lead = add(sim, script=WORK)
    near, far = add(sim, "Near", lead, script="@ask ls"), add(sim, "Far", lead, "docs")
    loose = add(sim, "Loose", lead)
    tab = visit(run(sim), "/crew")

    tab.act("Lead", "Redirect")
    tab.dialog.get_by_text("Prefer steering").click()
    tab.dialog.get_by_role("textbox").fill("Never sent")
    tab.cancel()
    tab.act("Lead", "Redirect")
    expect(tab.dialog.get_by_role("radio", name="Interrupt").first).to_be_checked()
    expect(tab.dialog.get_by_role("textbox")).to_have_value("")
    tab.press("Send")
    expect(tab.dialog).to_contain_text("Write a message first.")
    tab.dialog.get_by_role("textbox").fill("@sleep 599")
    tab.confirm("Send", "Message sent", held_ms=1000)  # The new text clears the refusal, which moves the button.
    assert prompts(lead)[1:] == ["@sleep 599"]

    tab.act("Near", "Nudge")
    expect(tab.dialog).to_contain_text("A message cancels that request.")
    tab.dialog.get_by_role("textbox").fill("")
    tab.press("Send")
    expect(tab.dialog).to_contain_text("Write a message first.")
    tab.dialog.get_by_role("textbox").fill(WORK)
    tab.page.keyboard.press("Tab")
    expect(tab.dialog).not_to_contain_text("Write a message first.")
    expect(tab.dialog.get_by_role("button", name="Send")).to_be_focused()
    tab.confirm("Send", "Message sent")
    tab.act("Near", "Stop")
    tab.confirm("Stop", "Stopped")
    assert (prompts(near)[1:], near.record["status"]) == ([WORK], "idle")

    tab.act("Loose", "Detach")
    tab.confirm("Detach", "Detached")
    assert loose.record["labels"] == {}

    expect(tab.row("Lead")).to_contain_text("2 descendants")
    tab.act("Lead", "Archive")
    expect(tab.dialog).to_contain_text(
        re.compile("Lead.*Also archived.*Near.*1 of them is working.*be detached.*Far", re.S)
    )
    tab.confirm("Archive 2 agents", "Archived 2 agents")
    assert [bool(agent.record["archivedAt"]) for agent in (lead, near, far, loose)] == [True, True, False, False]

    tab.go("Activity")
    verbs = ["Archive: Lead", "Detach: Loose", "Stop: Near", "Nudge: Near", "Redirect: Lead", "Redirect: Lead"]
    expect(tab.titles()).to_have_text(verbs)
    tab.page.get_by_label("Search", exact=True).fill("refused")
    expect(tab.titles()).to_have_text(["Redirect: Lead"])


def test_the_view_is_in_the_address_and_survives_a_reload(run, sim, visit):
    lead = add(sim)
    failed = add(sim, "Broken", add(sim, "Middle", lead, "docs"), "docs", script="@say Trying\n@fail No quota")
    add(sim, "Unrelated", lead)
    add(sim, "Its helper", add(sim, "Busy", workspace="api"), "api", script=WORK)
    tab = visit(run(sim), "/crew")

    tab.act("Lead", "Fold")
    expect(tab.row("Lead")).to_contain_text("1 hidden member needs you")
    expect(tab.titles()).to_have_text(["Lead", "Busy", "Its helper"])
    tab.act("Lead", "Unfold")
    tab.filter_by("Workspace", "docs")
    tab.look_away()
    expect(tab.titles()).to_have_text(["Lead", "Middle", "Broken"])
    tab.tile("Failed").click()
    tab.page.get_by_label("Search", exact=True).fill("brok")
    expect(tab.tile("Idle")).to_contain_text("0")
    tab.act("Broken", "Details")
    expect(tab.row("Broken")).to_contain_text(failed.id)
    wanted = {f"workspace={failed.record['workspaceId']}", "state=failed", "q=brok", f"agent={failed.id}"}
    assert set(tab.page.url.partition("?")[2].split("&")) == wanted

    workspace = sim.world.workspaces[failed.record["workspaceId"]] | {"title": "manual"}
    sim.do(sim.world.push, "workspace_update", {"kind": "upsert", "workspace": workspace})
    expect(tab.page.get_by_role("combobox", name="Workspace").locator(":checked")).to_have_text("manual")
    tab.page.reload()
    expect(tab.row("Broken")).to_contain_text(failed.id)
    expect(tab.tile("Failed")).to_have_attribute("aria-pressed", "true")
    expect(tab.page.get_by_label("Search", exact=True)).to_have_value("brok")

    tab.go("Todos")
    tab.sidebar.get_by_text("Active crews: 1").click()
    tab.sidebar.get_by_role("button", name="Busy").click()
    expect(tab.titles()).to_have_text(["Busy", "Its helper"])


def test_rows_that_reorder_disturb_neither_typing_nor_a_resting_pointer(run, sim, visit):
    years = {"One": 2021, "Two": 2022, "Three": 2023}
    one, two, three = (add(sim, title, createdAt=f"{year}-01-01T00:00:00.000Z") for title, year in years.items())
    tab = visit(run(sim), "/crew")
    for label in ("Workspace", "Search"):  # They load last, and move the list.
        expect(tab.page.get_by_label(label, exact=True)).to_be_visible()
    tab.row("Two").hover()
    tell(sim, three, "@ask ls")
    expect(tab.row("Three")).to_contain_text("Needs input")
    expect(tab.titles()).to_have_text(["One", "Two", "Three"])
    tab.look_away()
    expect(tab.titles()).to_have_text(["Three", "One", "Two"])

    tab.act("One", "Nudge")
    tab.dialog.get_by_role("textbox").fill("Half a")
    tab.look_away()
    tell(sim, two, "@fail Out of quota")
    expect(tab.titles()).to_have_text(["Three", "Two", "One"])
    tab.page.keyboard.type(" thought")
    tab.page.mouse.click(20, 600)  # Beside the dialog.
    tab.confirm("Send", "Message sent")
    assert one.rows[0]["item"]["text"] == "Half a thought"


def test_looking_at_every_page_wakes_none_of_fifty_closed_agents(run, sim, visit):
    closed = [add(sim, f"Closed {number:02}", status="closed") for number in range(50)]
    for number in range(60):
        add(sim, f"Closed later {number}", workspace="docs", status="closed")
    tab = visit(run(sim))
    for page in ("Memory", "Todos", "Activity", "Settings", "Inbox", "Crew"):
        tab.go(page)
        tab.settled()
    expect(tab.titles()).to_have_count(100)
    tab.press("Show 10 more")
    expect(tab.titles()).to_have_count(110)
    tab.act("Closed 07", "Closed 07")
    tab.press("Start and read")
    expect(tab.dialog).to_contain_text("Closed 07")
    assert not any(agent.loads for agent in sim.world.agents.values())
    tab.confirm("Start and read", "Started")
    assert [agent for agent in sim.world.agents.values() if agent.loads] == [closed[7]]


def test_auto_open_turns_to_a_new_workspace_but_not_under_a_dialog(run, sim, visit, settings):
    lead = add(sim)
    settings(auto_open=True)
    tab = visit(run(sim), "/crew")
    tab.act("Lead", "Nudge")
    expect(tab.dialog).to_be_visible()
    tab.look_away()
    newcomer = add(sim, "Newcomer", workspace="docs")
    tell(sim, lead, "@fail Now")
    expect(tab.row("Lead")).to_contain_text("Failed")
    expect(tab.titles()).to_have_text(["Lead", "Newcomer"])
    tab.page.keyboard.press("Escape")
    expect(tab.titles()).to_have_text(["Newcomer"])
    assert newcomer.record["workspaceId"] in tab.page.url


def test_an_action_whose_reply_never_came_is_reported_as_unknown_and_not_sent_again(run, sim, visit):
    agent = add(sim, script="@say Hello")
    tab = visit(run(sim), "/crew")
    sim.unanswered.add("send_agent_message_request")
    tab.act("Lead", "Nudge")
    tab.press("Send")
    until(lambda: prompts(agent)[1:])
    sim.unanswered.clear()
    sim.restart(crash=True)
    expect(tab.dialog).to_contain_text("Outcome unknown")
    tab.press("Send")
    tab.cancel()
    assert sim.requests["send_agent_message_request"] == 1
