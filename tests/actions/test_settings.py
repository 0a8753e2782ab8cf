import pytest

from paseo_ops.actions.settings import SettingsActions
from paseo_ops.errors import Refusal
from paseo_ops.storage.settings import DEFAULTS, Preset, Settings, SettingsStore
from tests.support.acting import OPERATOR


@pytest.fixture
def actions(tmp_path):
    return SettingsActions(SettingsStore(tmp_path))


@pytest.fixture
def saved(tmp_path):
    return lambda: SettingsStore(tmp_path).current


def test_two_people_who_change_different_fields_of_one_form_both_succeed(actions, saved):
    form = {"max_running": 3, "max_waiting": 5}
    assert actions.change(DEFAULTS, form | {"max_running": 1}).run(OPERATOR) == "Saved."
    assert actions.change(DEFAULTS, form | {"max_waiting": 2}).run(OPERATOR) == "Saved."
    assert actions.change(DEFAULTS, form).run(OPERATOR) == "Nothing had changed."
    assert saved() == Settings(max_running=1, max_waiting=2)


def test_someone_elses_change_of_the_same_field_is_not_overwritten(actions, saved):
    actions.change(DEFAULTS, {"start_template": "Ada's"}).run(OPERATOR)
    with pytest.raises(Refusal, match="Start now prompt: someone else changed it meanwhile"):
        actions.change(DEFAULTS, {"start_template": "Bob's"}).run(OPERATOR)
    actions.change(DEFAULTS, {"start_template": "Ada's\n"}).run(OPERATOR)
    assert saved().start_template == "Ada's"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (
            {"jira_url": "javascript:alert(1)"},
            "Jira's browse address: must be an address that starts with http:// or https://.",
        ),
        (
            {"jira_url": "jira.example.com"},
            "Jira's browse address: must be an address that starts with http:// or https://.",
        ),
        (
            {"jira_url": "https://jira.example.com:99999"},
            "Jira's browse address: its port must be a number from 1 to 65535.",
        ),
        ({"max_running": 2.5}, "Most todos running at once: should be a whole number."),
        ({"max_running": 0}, "Most todos running at once: should be greater than or equal to 1."),
        ({"start_template": "x" * 20_001}, "Start now prompt: should have at most 20000 characters."),
    ],
)
def test_a_bad_value_is_named_and_nothing_is_saved(actions, saved, fields, message):
    with pytest.raises(Refusal) as raised:
        actions.change(DEFAULTS, fields | {"auto_open": True}).run(OPERATOR)
    assert (str(raised.value), saved()) == (message, DEFAULTS)


def test_the_log_gets_numbers_but_no_text(actions):
    action = actions.change(DEFAULTS, {"max_running": 2, "paseo_web_url": "https://example.com/?token=hush"})
    assert action.target == "Most todos running at once: 2; Paseo's web address"


@pytest.mark.parametrize("fields", [{"google_enabled": True}, {"google_list_id": "work"}])
def test_sync_cannot_be_started_or_moved_past_its_preview(actions, fields):
    with pytest.raises(Refusal, match="preview"):
        actions.change(DEFAULTS, fields).run(OPERATOR)


def test_sync_needs_a_list(actions):
    with pytest.raises(Refusal, match="Pick a task list"):
        actions.start_sync("", "").run(OPERATOR)


def test_sync_keeps_its_start_across_a_pause_and_gets_a_new_one_with_another_list(actions, saved):
    actions.start_sync("", "home").run(OPERATOR)
    first = saved()
    actions.change(first, {"google_enabled": False}).run(OPERATOR)
    actions.start_sync("", "home").run(OPERATOR)
    assert saved() == first
    actions.start_sync("", "work").run(OPERATOR)
    assert saved().google_since > first.google_since


def test_presets_are_added_edited_in_place_and_deleted(actions, saved):
    quick, deep = Preset(label="Quick", provider="scripted"), Preset(label="Deep", provider="scripted")
    for fields in (dict(quick), dict(deep), dict(quick) | {"model": "small", "directory": "C:\\work"}):
        actions.save_preset(fields).run(OPERATOR)
    assert [(each.label, each.model) for each in saved().presets] == [("Quick", "small"), ("Deep", None)]
    actions.delete_preset(quick).run(OPERATOR)
    assert saved().presets == (deep,)


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"label": " Quick "}, "Another preset has that name"), ({"directory": "~/shop"}, "must be an absolute path")],
)
def test_a_bad_preset_is_refused(actions, saved, fields, message):
    actions.save_preset({"label": "Quick", "provider": "scripted"}).run(OPERATOR)
    with pytest.raises(Refusal, match=message):
        actions.save_preset({"label": "Other", "provider": "scripted"} | fields).run(OPERATOR)
    assert len(saved().presets) == 1


def test_a_mistyped_placeholder_is_refused_by_name(services):
    action = services.actions.settings.change(services.settings.current, {"start_template": "{{title}}: {{titel}}"})
    assert services.runner.run(OPERATOR, action).message.startswith("{{titel}} is not a placeholder.")
    assert services.settings.current.start_template == ""
