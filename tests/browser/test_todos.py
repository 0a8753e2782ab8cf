import shutil
from datetime import date

import psutil
import pytest
from playwright.sync_api import expect

from paseo_ops.storage.settings import LastOptions
from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from paseo_ops.todos.transfer import plugin_file
from tests.support.launching import BLOCKED, DONE, PRESET, stored
from tests.support.samples import PLUGIN_TODOS
from tests.support.waiting import until


def test_a_first_todo_is_launched_briefed_delivered_and_released(run, sim, visit, data, tmp_path):
    sim.world.improvise = lambda prompt: "@say Which currency?" if "change nothing" in prompt else f"@cost 0.5\n{DONE}"
    server = run(sim)
    tab = visit(server, "/todos")
    tab.add_todo("Add coupons")
    tab.act("Add coupons", "Launch")
    tab.press("Save the preset and go on")
    expect(tab.dialog).to_contain_text("Do not start yet")
    tab.dialog.get_by_role("button", name="Launch").click()
    expect(tab.dialog).to_contain_text("Pick a project")
    tab.dialog.get_by_label("Project directory").fill(str(tmp_path))
    tab.choose("Permission mode", "Auto")
    tab.dialog.get_by_label("Extra instructions").fill("Mind the tests.")
    tab.dialog.get_by_label("Extra instructions").blur()
    expect(tab.dialog.locator("code")).to_contain_text("Mind the tests.")
    shown = tab.dialog.locator("code").text_content()
    tab.confirm("Launch", "brief you first")
    [agent] = sim.world.agents.values()
    assert (agent.rows[0]["item"]["text"], agent.record["currentModeId"], agent.record["cwd"]) == (
        shown,
        "auto",
        str(tmp_path),
    )

    expect(tab.row("Add coupons")).to_contain_text("Which currency?")
    tab.page.goto(f"/agent?id={agent.id}")
    tab.main.get_by_placeholder("Reply").fill("And refunds?")
    tab.press("Send…")
    expect(tab.dialog.get_by_role("textbox")).to_have_value("And refunds?")
    tab.dialog.get_by_role("button", name="Keep planning").click()
    expect(tab.dialog).to_be_hidden()
    until(lambda: stored(data, "Add coupons").run.cursor.turns == 2)
    tab.page.goto("/")
    tab.act("Add coupons", "Go ahead")
    tab.dialog.get_by_role("textbox").fill("Euros.")
    tab.confirm("Go ahead", "Message sent")
    tab.page.close()
    until(lambda: stored(data, "Add coupons").done)

    tab = visit(server, f"/todos?todo={stored(data, 'Add coupons').id}")
    expect(tab.row("Add coupons")).to_contain_text("$0.50")
    expect(tab.row("Run 1")).to_contain_text("Turn 3: TODO-STATUS: DONE")
    tab.act("Add coupons", "Ask for a review")
    tab.confirm("Ask for a review", "Message sent")
    expect(tab.row("Run 1")).to_contain_text("Turn 4")
    tab.act("Add coupons", "Release crew")
    tab.press("Close 1 agent")
    expect(tab.main.get_by_role("status").filter(has_text="Closed. Freed")).to_be_visible()
    tab.press("Dismiss")
    tab.settled()
    tab.act("Add coupons", "Resume")
    expect(tab.dialog).to_contain_text("It is closed.")
    tab.confirm("Resume", "Message sent")
    assert (len(sim.world.agents), agent.loads) == (1, 2)


def test_the_list_is_edited_by_two_people_and_a_delete_is_undone(run, sim, visit, data, settings):
    settings(jira_url="https://jira.example.test/browse")
    TodoStore(data).add([Todo(title="Late", due=date(2020, 1, 1), project="/srv/shop")])
    server = run(sim)
    ada, bob = visit(server, "/todos"), visit(server, "/todos")
    ada.add_todo("- PAY-7 First\n\n2. Second")
    expect(bob.titles()).to_have_text(["Late", "PAY-7 First", "Second"])
    expect(bob.row("First").get_by_role("link")).to_have_attribute("href", "https://jira.example.test/browse/PAY-7")
    expect(bob.row("Late")).to_contain_text("Overdue")
    ada.add_todo("x" * 2_001)
    ada.toasted("at most 2000 characters")
    expect(ada.page.get_by_placeholder("Add a todo")).to_have_value("x" * 2_001)

    for tab in (ada, bob):
        tab.act("Late", "Edit")
    ada.dialog.get_by_label("Notes").fill("From Ada")
    bob.dialog.get_by_label("Jira key", exact=True).fill("shop-1")
    bob.dialog.get_by_test_id("stDateInput").get_by_role("button", name="Clear").click()
    ada.confirm("Save", "Saved notes")
    bob.confirm("Save", "Saved due date, Jira key")
    late = stored(data, "Late")
    assert (late.notes, late.jira_key(), late.due, late.project) == ("From Ada", "SHOP-1", None, "/srv/shop")

    ada.act("Second", "Add subtask")
    ada.dialog.get_by_role("textbox").fill("Write it\nTest it")
    ada.confirm("Add", "Added")
    ada.act("Second", "Second")
    ada.row("Write it").get_by_role("checkbox").click()
    expect(ada.row("Second")).to_contain_text("1 of 2 subtasks")
    ada.act("Second", "Mark as done")
    expect(ada.dialog).to_contain_text("Test it")
    ada.confirm("Mark as done", "Marked as done")
    assert stored(data, "Second").done

    bob.act("First", "Delete")
    bob.confirm("Delete", "To undo it")
    bob.tile("Deleted").click()
    bob.act("First", "Restore")
    bob.toasted("Restored")
    assert not stored(data, "PAY-7 First").deleted_at
    bob.page.goto("/todos?show=Done")
    expect(bob.titles()).to_have_text(["Second"])
    expect(bob.tile("Done")).to_have_attribute("aria-pressed", "true")


def test_queued_todos_wait_say_why_and_start_in_order(run, sim, visit, data, settings, tmp_path):
    settings(presets=(PRESET.model_copy(update={"directory": str(tmp_path)}),), queue_paused=True, max_waiting=1)
    settings(last_options={str(tmp_path): LastOptions(preset_id=PRESET.id, mode="auto")})
    TodoStore(data).add([Todo(title="Alpha", notes=BLOCKED), Todo(title="Beta", notes=BLOCKED, project=str(tmp_path))])
    server = run(sim)
    tab = visit(server, "/todos")
    sim.world.providers[0]["enabled"] = False
    tab.press("Queue several")
    expect(tab.dialog).to_contain_text("The daemon does not have Scripted ready")
    sim.world.providers[0]["enabled"] = True
    tab.choose("Todos, in the order", "Alpha")
    tab.page.get_by_role("option", name="Beta").click()
    tab.page.keyboard.press("Tab")
    expect(tab.dialog.locator("code")).to_have_count(2)
    other = visit(server, "/settings")
    other.page.get_by_role("tab", name="Presets").click()
    other.act("Default", "Delete")
    other.confirm("Delete", "Preset deleted")
    other.page.close()
    tab.confirm("Queue 2 todos", "Queued 2 todos")
    queued = stored(data, "Alpha").queued.launch
    assert (queued.preset.id, queued.mode) == (PRESET.id, "auto")
    expect(tab.row("Alpha")).to_contain_text("The queue is paused.")
    tab.act("Beta", "Move up")
    expect(tab.titles()).to_have_text(["Beta", "Alpha"])
    tab.press("Resume the queue")
    expect(tab.row("Alpha")).to_contain_text("Waits for you")
    assert [agent.record["title"] for agent in sim.world.agents.values()] == ["Beta"]


def test_a_server_killed_in_the_middle_of_a_launch_starts_no_second_agent(run, sim, visit, data, settings, tmp_path):
    settings(presets=(PRESET,), memory_floor_mb=1 << 30)
    TodoStore(data).add([Todo(title="Once", notes=DONE, project=str(tmp_path))])
    sim.unanswered.add("create_agent_request")
    server = run(sim)
    tab = visit(server, "/todos")
    tab.act("Once", "Launch")
    expect(tab.dialog).to_contain_text("under the floor")
    tab.dialog.get_by_text("Brief first").click()
    expect(tab.dialog).to_contain_text("Carry this task out now")
    tab.dialog.get_by_role("button", name="Launch").click()
    until(lambda: sim.world.agents)
    server.kill()

    tab = visit(run(sim), "/todos")
    tab.act("Once", "Send the prompt")
    tab.confirm("Send the prompt", "Message sent")
    expect(tab.tile("Done")).to_contain_text("1")
    assert len(sim.world.agents) == 1


def test_a_damaged_file_is_reported_and_restored_and_the_plugins_todos_come_in(run, sim, visit, data):
    TodoStore(data).add([Todo(title="Kept")])
    (data / "todos.json").write_text("{")
    plugin_file(sim.home).parent.mkdir(parents=True)
    shutil.copy(PLUGIN_TODOS, plugin_file(sim.home))
    tab = visit(run(sim), "/todos")
    expect(tab.main.get_by_role("alert")).to_contain_text("not valid JSON")
    tab.press("Restore the last good copy of the todos (1 todo)")
    tab.toasted("Restored")
    expect(tab.titles()).to_have_text(["Kept"])
    tab.press("Import from Agent Todos")
    tab.dialog.get_by_role("button", name="Import").click()
    expect(tab.dialog).to_contain_text("Todos imported")
    assert f"Todos imported: {len(TodoStore(data).items) - 1}." in tab.dialog.inner_text()
    assert len(TodoStore(data).items) > 1


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux can limit a running process's files.")
def test_with_no_room_on_disk_the_page_says_so_keeps_the_text_and_recovers(run, sim, visit, data):
    TodoStore(data).add([Todo(title="Kept")])
    server = run(sim)
    tab = visit(server, "/todos")
    expect(tab.titles()).to_have_text(["Kept"])
    process = psutil.Process(server.process.pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
    tab.add_todo("New")
    tab.toasted("Nothing was changed")
    expect(tab.main.get_by_role("alert")).to_contain_text("History is not being saved.")
    expect(tab.page.get_by_placeholder("Add a todo")).to_have_value("New")

    process.rlimit(psutil.RLIMIT_FSIZE, usual)
    tab.page.get_by_placeholder("Add a todo").press("Enter")
    expect(tab.titles()).to_have_text(["Kept", "New"])
    expect(tab.main.get_by_role("alert")).to_be_hidden()
