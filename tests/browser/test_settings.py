from playwright.sync_api import expect

from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from tests.support.fake_google import FakeGoogle
from tests.support.receiver import Receiver
from tests.support.waiting import until


def section(tab, name):
    tab.page.get_by_role("tab", name=name).click()


def test_two_people_save_different_settings_and_both_are_kept(run, sim, visit, data):
    server = run(sim)
    ada, bob = visit(server, "/settings"), visit(server, "/settings")
    expect(bob.sidebar).to_contain_text("Active crews")
    ada.main.get_by_text("Show Active crews").click()
    ada.press("Save")
    expect(bob.sidebar).not_to_contain_text("Active crews")
    bob.page.get_by_role("textbox", name="Jira's browse").fill("javascript:alert(1)")
    bob.press("Save")
    expect(bob.main.get_by_role("alert")).to_contain_text("http:// or https://")
    bob.page.get_by_role("textbox", name="Jira's browse").fill("https://jira.example.test")
    bob.press("Save")
    bob.toasted("Saved")
    expect(ada.page.get_by_role("textbox", name="Jira's browse")).to_have_value("https://jira.example.test")
    for tab in (ada, bob):
        section(tab, "Limits")
    bob.page.get_by_role("spinbutton", name="Most todos running").fill("2.5")
    bob.press("Save")
    expect(bob.main.get_by_role("alert")).to_have_text("Most todos running at once: should be a whole number.")
    ada.page.get_by_role("spinbutton", name="Hours unused").fill("0.5")
    ada.page.get_by_role("spinbutton", name="Seconds between").fill("0")
    ada.press("Save")
    saved = until(lambda: (now := SettingsStore(data).current).idle_hours == 0.5 and now)
    assert (saved.show_active_crews, saved.jira_url, saved.sample_seconds) == (False, "https://jira.example.test", 0)
    expect(bob.page.get_by_role("spinbutton", name="Hours unused")).to_have_value("0.5")
    expect(bob.page.get_by_role("spinbutton", name="Most todos running")).to_have_value("2.5")
    bob.press("Discard my changes")
    expect(bob.page.get_by_role("spinbutton", name="Most todos running")).to_have_value("3")

    section(bob, "Presets")
    bob.press("Add a preset")
    bob.choose("Model", "Large")
    bob.confirm("Save", "Preset saved")
    bob.act("scripted/large", "Delete")
    bob.confirm("Delete", "Preset deleted")

    section(bob, "Prompts")
    bob.page.get_by_role("textbox", name="Review").fill("Check {{title}}")
    bob.press("Save")
    until(lambda: SettingsStore(data).current.review_template == "Check {{title}}")
    bob.press("Restore the default review prompt")
    bob.confirm("Restore", "Saved")
    expect(bob.page.get_by_role("textbox", name="Review")).to_contain_text("Review your delivery")
    assert (SettingsStore(data).current.review_template, SettingsStore(data).current.presets) == ("", ())


def test_google_sync_is_previewed_before_it_starts_and_a_notification_is_tested(
    run, sim, visit, data, cleanup, tmp_path
):
    google, receiver = cleanup.enter_context(FakeGoogle()), cleanup.enter_context(Receiver())
    google.add("From the phone")
    TodoStore(data).add([Todo(title="From here")])
    tab = visit(run(sim, PASEO_OPS_GOOGLE_API=google.url, PASEO_OPS_NOTIFY=receiver.url), "/settings")
    section(tab, "Notifications")
    tab.press("Send a test notification")
    tab.toasted("Sent")
    assert len(receiver.accepted) == 1

    section(tab, "Google Tasks")
    tab.press("Show the account's lists")
    expect(tab.main.get_by_role("alert")).to_contain_text(".google_workspace_mcp")
    assert google.calls == []
    tab.page.get_by_role("textbox", name="Credentials file").fill(str(google.write_credentials(tmp_path / "ada.json")))
    tab.press("Show the account's lists")
    tab.press("Preview the first sync")
    expect(tab.main.locator("code").filter(visible=True, has_text="From ")).to_have_text(
        ["From here", "From the phone"]
    )
    assert {call.name for call in google.calls} == {"token", "lists", "list"}
    tab.press("Start syncing this list")
    tab.toasted("Sync is on")
    tab.go("Todos")
    expect(tab.titles()).to_have_count(2)
    expect(tab.main).to_contain_text("0 changes pending")
    google.add("Another")
    tab.press("Sync now")
    expect(tab.row("Another")).to_be_visible()
