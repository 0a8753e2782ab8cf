"""Reviewing a delivery in the browser, on a real git repository."""

from playwright.sync_api import expect

from paseo_ops.demo.repository import Repository
from tests.support.fleets import add, prompts
from tests.support.reviewing import ReviewDesk
from tests.support.waiting import until

RATES = "def rate():\n    return 1\n"


def test_a_delivery_is_sent_back_merged_through_a_conflict_and_cleaned_up(serve, sim, run, visit, data):
    desk = ReviewDesk(serve, sim, paseo_ops_data_dir=data)
    files = {"rates.py": RATES, "<b>x.txt": "<img src=//example.com>\n", "logo.png": "\0", "big.sql": "row\n" * 500}
    todo = desk.deliver("Add coupons", files)
    work, agent, shop = desk.work(todo), desk.agent(todo), Repository(desk.project)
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

    expect(tab.main.locator(".changes .label")).to_have_text(["Uncommitted", "New, uncommitted", *["Committed"] * 4])
    expect(card("<b>x.txt")).to_contain_text("<img src=//example.com>")
    expect(tab.main.locator(".changes details:not([open]) .facts")).to_have_text(
        ["new file · large", "new file · binary"]
    )
    card("big.sql").locator(".path").click()
    expect(card("big.sql").locator(".add")).to_have_count(500)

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
        in prompts(agent)[1]
    )
    expect(tab.main.locator(".comment-box")).to_have_count(0)

    tab.act("→ main", "Merge")
    expect(tab.dialog).to_contain_text("leave out uncommitted work (README.md, notes.txt)")
    expect(tab.dialog.get_by_role("button", name="Merge", exact=True)).to_be_disabled()
    tab.cancel()
    work.commit("Describe coupons", {})
    refresh("Not merged")
    shop.commit("Rename the shop", {"README.md": "# Store\n"})
    tab.act("→ main", "Merge")
    tab.dialog.get_by_role("button", name="Merge", exact=True).click()
    expect(tab.dialog).to_contain_text("main has moved since you looked")
    tab.cancel()
    expect(tab.row("→ main")).to_contain_text("1 commit behind main")
    tab.settled()
    tab.act("→ main", "Merge")
    tab.dialog.get_by_role("button", name="Merge", exact=True).click()
    tab.confirm("Ask the agent to resolve it", "The todo is open again")
    until(lambda: "conflicts with main" in prompts(agent)[-1] and agent.record["status"] == "idle")

    work.git("merge", "-X", "ours", "main")
    tab.act("→ main", "Refresh")
    expect(tab.row("→ main")).to_contain_text("3 commits")
    tab.settled()
    tab.act("→ main", "Merge")
    tab.confirm("Merge", f"Merged {todo.run.branch.name} into main")
    assert (desk.project / "rates.py").read_text() == RATES
    expect(tab.row("→ main")).to_contain_text("Its commits are on main")
    expect(tab.row("shop").locator(".badge").first).to_contain_text("Idle")  # Its result is no longer unread.

    work.write({"late.txt": "written after the page was read"})
    tab.act("→ main", "Clean up")
    expect(tab.dialog).to_contain_text("late.txt")
    expect(tab.dialog.get_by_role("button", name="Clean up")).to_be_disabled()
    tab.dialog.get_by_text("Discard this work for good").click()
    tab.confirm("Clean up", "discarding 1 uncommitted file")
    expect(tab.main).to_contain_text(f"The branch {todo.run.branch.name} was merged.")
    assert not work.directory.exists()


def test_a_viewer_sees_no_changes_and_an_operator_is_told_of_a_directory_outside_git(sim, run, visit):
    agent = add(sim)
    server = run(sim, PASEO_OPS_PASSWORD="operator-password", PASEO_OPS_VIEWER_PASSWORD="viewer-password")
    for role, text in (("viewer", "Changes are for operators"), ("operator", "/srv/shop is not in a git repository")):
        assert not sim.requests["checkout_status_request"]
        tab = visit(server, f"/agent?id={agent.id}&view=changes")
        tab.sign_in("Ada", f"{role}-password")
        expect(tab.main).to_contain_text(text)
