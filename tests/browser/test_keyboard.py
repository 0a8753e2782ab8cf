import re

from playwright.sync_api import expect

from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from tests.support.fleets import add, tell


def test_the_inbox_is_cleared_and_the_app_crossed_without_a_mouse(run, sim, visit, data):
    TodoStore(data).add([Todo(title="Export orders")])
    broken = add(sim, "Broken", script="@fail No quota")
    for title in ("Three", "Two", "One"):
        add(sim, title, workspace="docs", script="@say Done")
    late = add(sim, "Late")
    tab = visit(run(sim))
    keys, focused = tab.page.keyboard, tab.main.locator("li:focus-visible .title")
    expect(tab.titles()).to_have_count(4)
    tab.settled()
    first, second, third = tab.titles().all_inner_texts()[1:]

    for key in "jjjk":
        keys.press(key)
    expect(focused).to_have_text(first)
    tell(sim, late, "@ask ls")
    expect(tab.titles()).to_have_count(5)
    expect(focused).to_have_text(first)

    keys.down("Enter")
    expect(focused).to_have_text(second)
    keys.down("Enter")  # It is still held.
    keys.up("Enter")
    keys.press("x")
    keys.press("j")
    keys.press("x")
    keys.press("e")
    expect(tab.dialog).to_contain_text(re.compile(f"{second}.*{third}.*Mark 2 agents as seen", re.S))
    keys.press("Control+Enter")
    expect(tab.dialog).to_contain_text("2 of 2 done.")
    tab.settled()
    tab.page.locator("body").dispatch_event("keydown", {"key": "Escape"})  # As when the pressed button took the focus.
    expect(tab.dialog).to_be_hidden()
    expect(tab.titles()).to_have_text(["Broken", "Late"])
    expect(focused).to_have_text("Late")

    keys.press("/")
    keys.type("broken")
    expect(tab.titles()).to_have_text(["Broken"])
    keys.press("Enter")
    keys.press("Enter")
    expect(tab.dialog.get_by_role("textbox")).to_be_focused()
    keys.type("@fail Still none")
    keys.press("Control+Enter")
    expect(tab.row("Broken")).to_contain_text("Still none")
    expect(focused).to_have_text("Broken")
    assert "@fail Still none" in [row["item"].get("text") for row in broken.rows]

    keys.press("?")
    expect(tab.dialog).to_contain_text(re.compile("Alt\\+1.*Nudge", re.S))
    keys.press("Escape")
    for typed, page in (("export ord", "Todos"), ("docs", "Crew"), ("late", "Late"), ("activity", "Activity")):
        keys.press("Control+k")
        keys.type(typed)
        keys.press("Enter")
        expect(tab.main.get_by_role("heading", level=1)).to_have_text(page)
        tab.settled()
    keys.press("Control+k")
    keys.type("stop late\n")
    tab.confirm("Stop", "Stopped")
    assert late.record["status"] == "idle"
