import re

from playwright.sync_api import expect

from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from tests.support.fleets import NOW, add, prompts
from tests.support.launching import WORK


def test_marked_agents_are_nudged_stopped_and_archived_together(run, sim, visit):
    lead = add(sim, "Lead")
    child, far = add(sim, "Child", lead, createdAt="2020-01-01T00:00:00.000Z"), add(sim, "Far", lead, "docs")
    busy = add(sim, "Busy", workspace="api", script=WORK)
    tab = visit(run(sim), "/crew")
    bar = tab.page.get_by_role("toolbar", name="Marked rows")

    tab.act("Busy", "Mark this row")
    tab.row("Child").get_by_role("button", name="Mark this row").click(modifiers=["Shift"])
    expect(bar).to_contain_text("3 marked")
    bar.get_by_role("button", name="Nudge (2)").click()
    expect(tab.dialog).to_contain_text(re.compile("Lead.*Child.*Left out.*Busy", re.S))
    tab.cancel()
    tab.page.keyboard.press("n")
    tab.dialog.get_by_role("textbox").fill(" ")
    tab.press("Send to 2 agents")
    expect(tab.dialog).to_contain_text("Write a message first.")
    tab.dialog.get_by_role("textbox").fill(WORK)
    sim.do(sim.world.message, child, "@sleep 599")
    tab.press("Send to 2 agents")
    expect(tab.dialog).to_contain_text(re.compile("1 of 2 done.*Lead.*Done.*Child.*Refused.*another message", re.S))
    tab.cancel("Done")
    assert (prompts(lead), prompts(child), prompts(far)) == ([WORK], ["@sleep 599"], [])
    expect(bar).to_be_hidden()

    tab.act("Far", "Mark this row")
    bar.get_by_role("button", name="Mark all 4").click()
    bar.get_by_role("button", name="Stop (3)").click()
    tab.press("Stop 3 agents")
    expect(tab.dialog).to_contain_text("3 of 3 done.")
    tab.cancel("Done")
    assert {agent.record["status"] for agent in (lead, child, busy)} == {"idle"}

    for title in ("Far", "Child", "Lead"):
        tab.act(title, "Mark this row")
    bar.get_by_role("button", name="Archive").click()
    tab.press("Archive 3 agents")
    expect(tab.dialog).to_contain_text("3 of 3 done.")
    assert [bool(agent.record["archivedAt"]) for agent in (lead, child, far, busy)] == [True, True, True, False]


def test_marked_todos_are_restored_together(run, sim, visit, data):
    TodoStore(data).add([Todo(title=title, deleted_at=NOW) for title in ("Coupons", "Webhooks")])
    tab = visit(run(sim), "/todos?show=Deleted")
    for title in ("Coupons", "Webhooks"):
        tab.act(title, "Mark this row")
    tab.page.get_by_role("toolbar", name="Marked rows").get_by_role("button", name="Restore").click()
    tab.press("Restore 2 todos")
    expect(tab.dialog).to_contain_text("2 of 2 done.")
    assert [todo.deleted_at for todo in TodoStore(data).items.values()] == [None, None]
