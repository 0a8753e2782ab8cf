import re

from playwright.sync_api import expect

from paseo_ops.demo.repository import DemoRepository
from paseo_ops.storage.settings import LastOptions
from paseo_ops.todos.model import GoogleLink, Todo
from paseo_ops.todos.store import TodoStore
from tests.support.launching import PRESET, WORK, stored

PLAN = "## Backend\n- [ ] Schema\n  - Tabels\n- [x] Ship it\n- API\n- Docs\n---"


def test_a_day_is_planned_from_a_paste(run, sim, visit, data, settings, tmp_path):
    shop = str(DemoRepository.create(tmp_path / "shop", {"README.md": "# Shop\n"}).directory)
    settings(
        presets=(PRESET,), google_list_id="list", last_options={shop: LastOptions(preset_id=PRESET.id, worktree=False)}
    )
    TodoStore(data).add([Todo(title="Elsewhere", google={"list": GoogleLink(task_id="task")})])
    sim.world.improvise = lambda prompt: WORK
    tab = visit(run(sim), "/todos")
    bar = tab.page.get_by_role("toolbar", name="Marked rows")

    tab.filter_by("Project", "shop")
    expect(tab.page.get_by_placeholder("Add a todo to shop")).to_be_visible()
    tab.add_todo(PLAN)
    tab.toasted("Added 3 todos with 1 subtask. Skipped 1 heading, 1 rule, 1 ticked item.")
    tab.filter_by("Project", "All projects")
    expect(tab.row("Elsewhere")).to_be_visible()
    tab.act("Docs", "Move to the top")
    tab.look_away()
    expect(tab.titles()).to_have_text(["Docs", "Elsewhere", "Schema", "API"])
    tab.filter_by("Project", "shop")
    expect(tab.titles()).to_have_text(["Docs", "Schema", "API"])
    tab.act("Docs", "Move down")
    tab.look_away()
    expect(tab.titles()).to_have_text(["Schema", "Docs", "API"])
    tab.act("Schema", "Schema")
    tab.act("Tabels", "Rename")
    expect(tab.dialog.get_by_label("Title")).to_be_focused()
    expect(tab.dialog.get_by_role("button", name="Rename")).to_be_visible()
    tab.page.keyboard.type("Tables\n")
    tab.toasted("Renamed")
    assert [each.title for each in stored(data, "Schema").subtasks] == ["Tables"]

    for title in ("Schema", "API"):
        tab.act(title, "Mark this row")
    bar.get_by_role("button", name="Queue").click()
    for label in ("Brief first", "In a new worktree", "One after another"):
        tab.dialog.get_by_text(label).click()
    tab.confirm("Queue 2 todos", "Queued 2 todos")
    expect(tab.row("API")).to_contain_text("Waits for “Schema”.")
    tab.tile("Backlog").click()
    expect(tab.titles()).to_have_text(["Docs"])
    tab.act("Docs", "Comes after")
    tab.dialog.get_by_label("Search", exact=True).press("Enter")  # It confirms nothing.
    tab.dialog.get_by_text("API", exact=True).click()
    tab.confirm("Save", "Saved what it comes after")
    expect(tab.row("Docs")).to_contain_text("after “API”")

    tab.page.goto("/todos")
    expect(tab.page.get_by_placeholder("Add a todo to shop")).to_be_visible()
    tab.act("Docs", "Launch")
    expect(tab.dialog).to_contain_text(
        re.compile("Carry this task out now.*worktree of your own.*It comes after", re.S)
    )
    tab.cancel()
    for title in ("Docs", "Elsewhere"):
        tab.act(title, "Mark this row")
    bar.get_by_role("button", name="Delete").click()
    tab.dialog.get_by_text("Keep 1 task in Google Tasks").click()
    tab.press("Delete 2 todos")
    expect(tab.dialog).to_contain_text("2 of 2 done.")
    assert stored(data, "Elsewhere").keep_in_google


def test_what_is_typed_and_not_entered_is_what_is_used(run, sim, visit, data, settings, tmp_path):
    usual, typed = tmp_path / "usual", tmp_path / "typed"
    usual.mkdir(), typed.mkdir()
    automatic = {"label": PRESET.runtime, "directory": str(usual)}
    settings(presets=(PRESET.model_copy(update=automatic),))
    TodoStore(data).add([Todo(title="Coupons", project=str(usual))])
    tab = visit(run(sim), "/todos")

    def type_over(label, text):
        tab.dialog.get_by_label(label).press("ControlOrMeta+a")
        tab.page.keyboard.type(str(text))

    tab.act("Coupons", "Edit")
    type_over("Project", "/no/such")
    tab.dialog.get_by_role("button", name="Save").click()
    expect(tab.dialog).to_contain_text("There is no directory /no/such")
    type_over("Project", usual)
    tab.dialog.get_by_role("spinbutton").first.focus()
    tab.page.keyboard.type("20270301")
    tab.dialog.get_by_label("Title").click()
    tab.confirm("Save", "Saved due date.")
    tab.act("Coupons", "Launch")
    type_over("Project directory", "/no/such")
    tab.dialog.get_by_role("button", name="Launch").click()
    expect(tab.dialog).to_contain_text("There is no directory /no/such")
    type_over("Project directory", typed)
    tab.confirm("Launch", "Launched")
    assert [run.launch.directory for run in stored(data, "Coupons").runs] == [str(typed)]

    tab.page.goto("/settings?section=Presets")
    expect(tab.row("scripted/small")).to_contain_text("Always ask")
    tab.act("scripted/small", "Edit")
    tab.choose("Model", "Large")
    tab.dialog.get_by_role("combobox", name="Model").press("s")
    expect(tab.dialog.get_by_role("combobox", name="Model")).to_have_value("Large")
    type_over("Directory", typed)
    tab.confirm("Save", "Preset saved")
    expect(tab.row("scripted/large")).to_contain_text(str(typed))
    expect(tab.titles().filter(visible=True)).to_have_text(["scripted/large"])
