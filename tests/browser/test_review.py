"""Reviewing a delivery in the browser, on a real git repository."""

import json

from playwright.sync_api import expect

from paseo_ops.demo.repository import DemoRepository
from tests.support.fleets import add, prompts
from tests.support.reviewing import ReviewDesk
from tests.support.waiting import until

RATES = "def rate():\n    return 1\n"


def test_a_delivery_is_sent_back_merged_through_a_conflict_and_cleaned_up(serve, sim, run, visit, data):
    desk = ReviewDesk(serve, sim, paseo_ops_data_dir=data)
    files = {"rates.py": RATES, "<b>x.txt": "<img src=//example.com>\n", "logo.png": "\0", "big.sql": "row\n" * 500}
    todo = desk.deliver("Add coupons", files)
    work, agent, shop = desk.work(todo), desk.agent(todo), DemoRepository(desk.project)
    work.write({"README.md": "# Coupons\n", "notes.txt": "draft\n"})
    desk.stop()
    sim.world.improvise = lambda prompt: "@say TODO-STATUS: DONE"
    tab = visit(run(sim))
    tab.act("Add coupons", "Review changes")

    def card(path):
        return tab.main.locator("details", has=tab.page.locator(".path", has_text=path))

    def refresh(badge):
        tab.act("→ main", "Refresh")
        expect(tab.row("→ main").locator(".badge")).to_contain_text(badge)
        tab.settled()

    expect(tab.main.locator(".changes .label")).to_have_text(["Uncommitted", "New, uncommitted"])
    expect(card("<b>x.txt")).to_contain_text("<img src=//example.com>")
    expect(tab.main.locator(".files details:not([open]) .facts")).to_have_text(
        ["new file · large", "new file · binary"]
    )
    about = tab.main.get_by_role("complementary")
    expect(about.get_by_role("group", name="Task")).to_have_text("Add coupons")
    about.get_by_role("button", name="big.sql").click()
    expect(card("big.sql").locator(".add")).to_have_count(500)
    card("big.sql").locator(".add").last.scroll_into_view_if_needed()
    expect(tab.row("→ main")).to_be_in_viewport()

    # A draft outlasts a reload, and what is typed last is sent without leaving its box.
    card("rates.py").locator("i[data-number='2']").click()
    tab.page.keyboard.type("Use a constant.")
    tab.page.reload()
    tab.main.get_by_label("Comment on rates.py:2").press("End")
    tab.page.keyboard.type(" Name it RATE.")
    tab.press("Request changes")
    tab.dialog.get_by_label("Another comment").fill("Commit the README.")
    tab.confirm("Request changes", "The todo is open again")
    assert (
        "rates.py:2\n> return 1\nUse a constant. Name it RATE.\n\nThe whole change\nCommit the README."
        in prompts(agent)[-1]
    )
    expect(tab.main.locator(".comment-box")).to_have_count(0)

    expect(tab.row("→ main").locator(".badge")).to_contain_text("Uncommitted work")
    tab.act("→ main", "Merge")
    expect(tab.dialog).to_contain_text("leave out uncommitted work: README.md, notes.txt")
    tab.cancel()
    work.commit("Describe coupons", {})
    expect(tab.row("→ main")).to_contain_text("since this was read")
    refresh("Unchecked")
    tab.main.get_by_text("Only what changed since your last review").click()
    expect(tab.main.locator(".changes .path")).to_have_text(["README.md", "notes.txt"])

    shop.commit("Rename the shop", {"README.md": "# Store\n"})
    expect(tab.row("→ main")).to_contain_text("It conflicts with main in README.md.")
    tab.act("→ main", "Ask to resolve it")
    tab.confirm("Ask to resolve it", "The todo is open again")
    until(lambda: "conflicts with main" in prompts(agent)[-1] and agent.record["status"] == "idle")

    work.git("merge", "-X", "ours", "main")
    work.write({".env": "KEY=1"})
    shop.write({".git/info/exclude": ".env"})
    refresh("Unchecked")
    tab.act("→ main", "Merge")
    expect(tab.dialog).to_contain_text("main gains 3 commits")
    expect(tab.dialog).to_contain_text("is kept, since only it holds .env")
    tab.confirm("Merge", f"Merged {todo.run.branch.name} into main")
    assert (desk.project / "rates.py").read_text() == RATES

    tab.act("→ main", "Clean up")
    expect(tab.dialog).to_contain_text(".env  (ignored, 5 Bytes)")
    expect(tab.dialog.get_by_role("button", name="Clean up")).to_be_disabled()
    tab.dialog.get_by_text("Delete this work for good").click()
    tab.confirm("Clean up", "deleting 1 item of work")
    expect(tab.row("→ main")).to_contain_text("The changes below were merged into main")
    assert not work.directory.exists()


def test_the_inbox_tells_deliveries_apart_and_the_good_ones_are_merged_together(serve, sim, run, visit, data):
    desk = ReviewDesk(serve, sim, paseo_ops_data_dir=data)
    work = {
        "Empty": {},
        "Failing": {"broken": ""},
        "Clashing": {"README.md": "Theirs"},
        "Good": {"a": ""},
        "Fine": {"b": ""},
    }
    todos = {title: desk.deliver(title, files) for title, files in work.items()}
    check = "if test -e broken; then echo '<b>2 tests fail</b>'; exit 1; fi"
    desk.shop.commit("Ours", {"README.md": "Ours", "paseo.json": json.dumps({"scripts": {"test": {"command": check}}})})
    desk.stop()
    tab = visit(run(sim))
    expect(tab.main).to_contain_text("5 deliveries wait for your review.")
    tab.act("Good", "Set a check")
    expect(tab.dialog.get_by_label("Check command")).to_have_value(check)
    tab.confirm("Save", "Saved")
    tab.look_away()
    badges = {
        "Empty": "Empty",
        "Failing": "Check failed",
        "Clashing": "Conflicts",
        "Good": "Check passed",
        "Fine": "Check passed",
    }
    for title, badge in badges.items():
        expect(tab.row(title).locator(".badge")).to_contain_text(badge)
    expect(tab.row("Failing")).to_contain_text("<b>2 tests fail</b>")

    for title in ("Good", "Fine"):
        tab.row(title).get_by_label("Mark this row").click()
    tab.page.get_by_role("toolbar", name="Marked rows").get_by_role("button", name="Merge").click()
    tab.confirm("Merge 2 branches", "Merging 2 branches")
    tab.look_away()
    expect(tab.titles()).to_have_text(["Failing", "Empty", "Clashing"])
    until(lambda: len(desk.shop.checkouts()) == 4)
    assert desk.shop.git("ls-files").split() == ["README.md", "a", "b", "paseo.json"]

    tab.go("Report")
    expect(tab.tile("Merged").locator(".value")).to_have_text("2")
    expect(tab.main.locator("li .badge").first).to_contain_text("Merged")
    tab.go("Inbox")
    tab.act("Failing", "Review changes")
    expect(tab.main.locator(".check")).to_contain_text("<b>2 tests fail</b>")
    tab.act("→ main", "Send it back")
    until(lambda: "2 tests fail" in prompts(sim.world.agents[todos["Failing"].run.agent_id])[-1])
    tab.go("Inbox")
    tab.act("Empty", "Review changes")
    expect(tab.row("→ main")).to_contain_text("Its agent committed no change.")
    tab.page.keyboard.press("]")
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("Clashing")


def test_a_viewer_sees_no_changes_and_an_operator_is_told_of_a_directory_outside_git(sim, run, visit):
    agent = add(sim)
    server = run(sim, PASEO_OPS_PASSWORD="operator-password", PASEO_OPS_VIEWER_PASSWORD="viewer-password")
    for role, text in (("viewer", "Changes are for operators"), ("operator", "There is no directory /srv/shop")):
        tab = visit(server, f"/agent?id={agent.id}&view=changes")
        tab.sign_in("Ada", f"{role}-password")
        expect(tab.main).to_contain_text(text)
