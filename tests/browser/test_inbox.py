import json
import re
import time
from itertools import count

from playwright.sync_api import expect

from tests.support.fleets import add, tell
from tests.support.waiting import until

QUESTIONS = [
    {"header": "Regions", "question": "Deploy where?", "multiSelect": True, "allowOther": True}
    | {"options": [{"label": "EU", "description": "Frankfurt"}, {"label": "US"}]},
    {"header": "When", "question": "And when?", "options": [{"label": "Now"}, {"label": "Later"}]},
]


def asking(**request):
    return f"@request {json.dumps(request)}"


def test_each_kind_of_request_is_shown_whole_and_answered_in_place(run, sim, visit):
    always_first = [("always", "Allow always", "allow"), ("once", "Allow once", "allow"), ("no", "Reject", "deny")]
    actions = [dict(zip(("id", "label", "behavior"), each, strict=True)) for each in always_first]
    command = f"echo {'long ' * 100}\u202e && rm -rf build"
    shell = add(
        sim, "Shell", script=asking(provider="claude", name="Bash", input={"command": command, "sandbox": False})
    )
    chooser = add(sim, "Chooser", script=asking(name="edit", detail={"filePath": "a.py"}, actions=actions))
    asker = add(sim, "Asker", script=asking(kind="question", input={"questions": QUESTIONS}))
    tab = visit(run(sim))
    expect(tab.page).to_have_title("(3) Inbox · laptop · paseo-ops")
    expect(tab.sidebar.get_by_role("link", name="Inbox")).to_contain_text("3")

    seconds = count(int(time.time()))

    def answer(label, then):
        tab.page.clock.set_fixed_time(next(seconds))
        tab.dialog.get_by_role("button", name=label, exact=True).dblclick()
        expect(tab.dialog).to_contain_text(then)
        expect(tab.dialog.locator(".legend")).to_contain_text(f"Answered: {label}")
        tab.settled()
        tab.dialog.get_by_role("button", name=re.compile("Allow once|Send answers")).click()  # Too early.
        tab.page.clock.set_fixed_time(next(seconds))

    opener = tab.row("Shell").get_by_role("button", name="Answer")
    opener.press("Enter")
    tab.dialog.get_by_label("Reason").press("Escape")
    expect(opener).to_be_focused()
    opener.press("Enter")
    expect(tab.dialog).to_contain_text("long \\u202e && rm -rf build")
    expect(tab.dialog).to_contain_text("Sandbox: false")
    tab.dialog.get_by_label("Reason").fill("Not that folder")
    answer("Deny", then="Allow always")
    assert shell.responses == [{"behavior": "deny", "message": "Not that folder"}]

    expect(tab.dialog.get_by_role("button", name="Allow")).to_have_text(
        ["Allow once", "Allow always"], use_inner_text=True
    )
    expect(tab.dialog.get_by_label("Reason")).to_have_count(0)  # Its provider would drop one.
    answer("Allow once", then="Deploy where?")
    assert chooser.responses == [{"behavior": "allow", "selectedActionId": "once"}]

    tab.dialog.get_by_text("Frankfurt").click()
    tab.dialog.get_by_label("Regions: in your own words").fill("Asia")
    tab.press("Send answers")
    expect(tab.dialog).to_contain_text("Answer this first: When.")
    tab.dialog.get_by_text("Later").click()
    tab.confirm("Send answers", "Answers sent")
    assert asker.responses[0]["updatedInput"] == {
        "questions": QUESTIONS,
        "answers": {"Regions": "EU, Asia", "When": "Later"},
    }

    tab.look_away()
    expect(tab.main).to_contain_text("Nobody needs you right now.")
    expect(tab.page).to_have_title("Inbox · laptop · paseo-ops")
    tab.act("Shell", "Mark as seen")
    expect(tab.tile("Unread results")).to_contain_text("2")
    tab.press("Mark all as seen")
    tab.confirm("Mark as seen", "Marked as seen")
    tab.look_away()
    expect(tab.main.locator(".tile, h2, li").filter(visible=True)).to_have_count(0)

    run_tests = {"provider": "claude", "kind": "tool", "name": "Bash", "input": {"command": "make test"}}
    one, two = add(sim, "One", script=asking(**run_tests)), add(sim, "Two", None, "docs", script=asking(**run_tests))
    loose = add(sim, "Loose", script=asking(**run_tests | {"input": {"command": "make test", "sandbox": False}}))
    add(sim, "Busy", script="@sleep 600")
    for title in ("One", "Two", "Loose"):
        tab.act(title, "Mark this row")
    tab.page.get_by_role("toolbar", name="Marked rows").get_by_role("button", name="Answer").click()
    expect(tab.dialog.locator(".facts")).to_have_text(
        [f"in {one.record['cwd']}", f"in {two.record['cwd']}", "It asks for something else."]
    )
    expect(tab.dialog).to_contain_text("make test")
    tab.press("Answer 2 requests")
    expect(tab.dialog).to_contain_text("Choose Allow or Deny.")
    tab.dialog.get_by_text("Allow", exact=True).click()
    tab.press("Allow 2 requests")
    expect(tab.dialog).to_contain_text("2 of 2 done.")
    assert [each.responses for each in (one, two, loose)] == [[{"behavior": "allow"}], [{"behavior": "allow"}], []]
    tab.cancel("Done")
    tab.act("Loose", "Answer")
    tab.confirm("Deny", "Answered: Deny")
    tab.look_away()
    expect(tab.main).to_contain_text("Nobody needs you right now. 1 working.")


def test_an_answer_goes_only_to_the_request_that_was_shown_and_only_once(run, sim, visit):
    agent = add(sim, script="@ask ls")
    server = run(sim)
    first, second = visit(server), visit(server)
    first.act("Lead", "Answer")
    expect(first.dialog).to_contain_text("ls")
    tell(sim, agent, "@ask rm -rf /srv")
    expect(first.main).to_contain_text("rm -rf /srv")
    expect(first.dialog).not_to_contain_text("rm -rf")
    first.press("Allow once")
    expect(first.dialog).to_contain_text("already answered")
    first.cancel()
    assert agent.responses == []

    first.look_away()
    for tab in (first, second):
        expect(tab.titles()).to_have_count(1)
        expect(tab.row("Lead")).to_contain_text("rm -rf /srv")
        tab.act("Lead", "Answer")
        expect(tab.dialog).to_contain_text("rm -rf /srv")
    for tab in (first, second):
        tab.dialog.get_by_role("button", name="Deny").dblclick()
    for tab in (first, second):
        expect(tab.dialog).to_be_hidden()
    assert agent.responses == [{"behavior": "deny", "selectedActionId": "no"}]


def test_with_the_daemon_away_every_page_says_so_and_nobody_is_said_to_be_fine(run, sim, visit):
    child = add(sim, "Child", add(sim))
    grandchild = add(sim, "Grandchild", child, "docs")
    sim.go_away()
    tab = visit(run(sim, connected=False))
    for page in ("Crew", "Memory", "Todos", "Activity", "Settings", "Inbox"):
        tab.go(page)
        for text in ("No connection to the Paseo daemon", sim.address, "paseo-ops demo"):
            expect(tab.main.get_by_role("alert")).to_contain_text(text)
    expect(tab.main).to_contain_text("Unknown while the daemon is away.")
    expect(tab.page).to_have_title("(?) Inbox · laptop · paseo-ops")

    sim.come_back()
    expect(tab.main).to_contain_text("Nobody needs you")
    expect(tab.main.get_by_role("alert")).to_be_hidden()
    sim.go_away()
    expect(tab.main).to_contain_text("What is shown is from")
    expect(tab.main).not_to_contain_text("paseo-ops demo")
    expect(tab.main).not_to_contain_text("Nobody needs you")
    tell(sim, grandchild, "@ask make deploy")
    until(lambda: grandchild.record["pendingPermissions"])
    sim.come_back()
    expect(tab.row("Grandchild")).to_contain_text("make deploy")
