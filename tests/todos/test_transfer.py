import json
from contextlib import closing
from datetime import UTC, date, datetime

import psutil
import pytest

from paseo_ops import clock
from paseo_ops.errors import Refusal
from paseo_ops.report.build import build
from paseo_ops.report.model import Period
from paseo_ops.storage.database import Database
from paseo_ops.storage.folder import StorageError
from paseo_ops.storage.settings import LastOptions, Preset, Settings, SettingsStore
from paseo_ops.todos import checklist
from paseo_ops.todos.cards import Card, Cards
from paseo_ops.todos.model import (
    MAX_TODOS,
    Branch,
    Conflict,
    Cursor,
    GoogleLink,
    Launch,
    Queued,
    Run,
    RunStatus,
    Subtask,
    Todo,
)
from paseo_ops.todos.store import TodoStore
from paseo_ops.todos.transfer import Imported, Transfer, plugin_file
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn, TurnOutcome
from tests.support.acting import do
from tests.support.samples import PLUGIN_TODOS
from tests.support.waiting import until

COUPONS, RESUME, EXPORTS = (f"0b6f6a52-0c1e-4c55-9a54-1f0d7c1a000{number}" for number in (1, 2, 3))


@pytest.fixture
def open_folder(cleanup):
    def start(folder):
        folder.mkdir(exist_ok=True)
        database = cleanup.enter_context(closing(Database(folder)))
        return Transfer(TodoStore(folder), SettingsStore(folder), Cards(database), Journal(database))

    return start


@pytest.fixture
def here(open_folder, tmp_path):
    return open_folder(tmp_path / "here")


@pytest.fixture
def bring(here, tmp_path):
    def run(document, encoding="utf-8"):
        file = tmp_path / "file.json"
        file.write_text(document if isinstance(document, str) else json.dumps(document), encoding)
        return here.import_file(file, tmp_path / "home")

    return run


@pytest.fixture
def plugin():
    return json.loads(PLUGIN_TODOS.read_bytes())


@pytest.fixture
def plugin_settings(tmp_path):
    file = tmp_path / "home" / "plugin-settings" / "paseo-agent-todos" / "agent-todos.json"
    file.parent.mkdir(parents=True)
    return lambda **values: file.write_text(json.dumps({"version": 1, "values": values}))


def november(day):
    return datetime(2026, 11, day, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_plugins_todos_come_in_with_their_subtasks_runs_and_links(here, bring, encoding):
    assert bring(PLUGIN_TODOS.read_text("utf-8"), encoding) == Imported(added=3)
    coupons, resume, exports = here.todos.items.values()
    assert (coupons.due, coupons.project, coupons.jira_key()) == (date(2026, 11, 20), "/srv/demo/shop", "SHOP-142")
    assert (coupons.notes, coupons.done) == ("Percent and fixed amounts.\nOne coupon an order.", False)
    subtasks = [(each.title, each.source, each.completed_at) for each in coupons.subtasks]
    assert subtasks == [("Schema", "user", november(3)), ("Add tests", "agent", None)]
    assert (coupons.run.status, coupons.run.launch.runtime, coupons.run.launch.mode) == (
        RunStatus.PARTIAL,
        "scripted/small",
        "ask",
    )
    assert coupons.google == {"bGlzdC0x": GoogleLink(task_id="dGFzay0x", remote_updated=november(3))}
    assert (resume.title, resume.completed_at) == ("Résumé upload: 日本語のファイル名", november(5))
    assert (resume.sync_to_google, resume.keep_in_google, resume.run.status) == (False, True, RunStatus.DELIVERED)
    assert (exports.jira_key(), exports.created_at, exports.runs) == ("", november(6), ())


def test_importing_twice_adds_nothing_and_undoes_no_edit(here, bring, plugin, plugin_settings):
    plugin_settings(presets=[{"label": "Quick", "provider": "scripted"}])
    bring(plugin)
    here.todos.change(COUPONS, lambda todo: todo.replace(title="Renamed"))
    here.todos.change(EXPORTS, lambda todo: todo.replace(deleted_at=clock.now()))
    before = here.export()
    assert bring(plugin) == Imported(known=3)
    assert here.export() == before


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"title": None}, "Title: field required."),
        ({"title": "x" * 2_001}, "Title: should have at most 2000 characters."),
        ({"id": COUPONS}, "It has the id of an earlier one."),
        (None, "The record: should be a JSON object."),
    ],
)
def test_a_bad_record_is_reported_by_position_and_the_rest_come_in(here, bring, plugin, fields, cause):
    plugin["todos"][1] = fields and plugin["todos"][1] | fields
    assert bring(plugin) == Imported(added=2, problems=[f"Todo 2 was left out. {cause}"])
    assert list(here.todos.items) == [COUPONS, EXPORTS]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"notes": "x" * 100_001}, "Notes: should have at most 100000 characters."),
        ({"due": "01/02/2026"}, "Due: should be a date such as 2026-11-20."),
        ({"createdAt": "last week"}, "CreatedAt: should be a time such as 2026-11-20T09:30:00Z."),
        ({"status": "later"}, "Status: should be 'open', 'in_progress' or 'done'."),
        ({"cwd": "~/shop"}, "Project: must be an absolute path."),
        ({"jiraKey": "soon"}, "Jira key: must be a key such as ABC-123, or empty."),
        ({"subtasks": [{"id": "a"}]}, "Subtasks 1 title: field required."),
        ({"subtasks": [{"title": 7}]}, "Subtasks 1 title: should be a valid string."),
        ({"google": []}, "Google: should be a JSON object."),
        ({"paseoOps": {"queued": {"by": "Ada"}}}, "Queued launch: field required."),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_an_odd_optional_field_is_reported_and_its_todo_kept(here, bring, plugin, fields, cause):
    plugin["todos"][1] |= fields
    assert bring(plugin) == Imported(added=3, problems=[f"Todo 2 came in without this. {cause}"])
    assert here.todos.items[RESUME].title == plugin["todos"][1]["title"]


def test_a_cycle_in_a_file_is_undone(here, bring):
    after = {"a": ["b"], "b": ["a"], "c": ["d"], "d": []}
    todos = [{"id": name, "title": name, "paseoOps": {"after": others}} for name, others in after.items()]
    assert len(bring({"version": 1, "todos": todos}).problems) == 2
    assert [todo.after for todo in here.todos.items.values()] == [(), (), ("d",), ()]


def test_half_an_emoji_does_not_keep_a_todo_out(here, bring, plugin):
    plugin["todos"][0]["runs"][0]["note"] = "Cut short \ud83d"
    assert bring(plugin) == Imported(added=3)
    assert here.todos.items[COUPONS].run.note == "Cut short ?"


def test_the_plugins_settings_come_in_with_sync_off_and_replace_no_choice(here, bring, plugin, plugin_settings):
    preset = {"id": "p", "label": "Quick", "provider": "scripted", "modeId": "ask", "thinkingOptionId": "", "cwd": "/a"}
    plugin_settings(
        google={"enabled": True, "credentialsPath": "~/ada.json", "taskListId": "bGlzdC0x", "intervalMinutes": 0.5},
        jiraBrowseUrl="https://jira.example.com/browse",
        promptTemplate="Do {{title}}",
        reviewPromptTemplate="Theirs",
        presets=["Not one", preset],
    )
    here.settings.change(lambda _: {"review_template": "Mine"})
    assert bring(plugin).problems == [
        "Preset 1 was left out. The record: should be a JSON object.",
        "A setting was left out. Minutes between syncs: should be a whole number.",
    ]
    assert here.settings.current == Settings(
        google_credentials="~/ada.json",
        google_list_id="bGlzdC0x",
        jira_url="https://jira.example.com/browse",
        start_template="Do {{title}}",
        review_template="Mine",
        presets=[Preset(id="p", label="Quick", provider="scripted", mode="ask", directory="/a")],
    )


def test_an_import_does_not_move_a_running_sync_to_another_account(here, bring, plugin, plugin_settings):
    plugin_settings(google={"credentialsPath": "~/bob.json", "taskListId": "bobs"})
    here.settings.change(lambda _: {"google_enabled": True, "google_list_id": "@default"})
    bring(plugin)
    assert here.settings.current == Settings(google_enabled=True, google_list_id="@default")


def test_a_task_that_has_already_come_from_google_does_not_get_a_second_owner(here, bring, plugin):
    here.todos.add([Todo(title="Coupons", google={"@default": GoogleLink(task_id="dGFzay0x")})])
    assert bring(plugin).problems == [
        'Todo 1 came in with Google sync off: its task is already here as "Coupons". Delete the one you do not want.'
    ]
    assert (here.todos.items[COUPONS].google, here.todos.items[COUPONS].sync_to_google) == ({}, False)


def test_an_imported_run_goes_on_being_tracked(sim, services, plugin):
    agent = sim.do(sim.world.add_agent, None, "Coupons", labels={"agent-todo": COUPONS})
    plugin["todos"][0]["runs"][0] |= {"agentId": agent.id, "status": "running", "endedAt": None}
    plugin_file(sim.home).parent.mkdir(parents=True)
    plugin_file(sim.home).write_text(json.dumps(plugin))
    message = do(services, services.actions.todos.import_plugin(sim.home))
    assert message == "Todos imported: 3. Already here: 0. Settings imported: 0."
    sim.do(sim.world.message, agent, "@say TODO-STATUS: BLOCKED: no schema")
    until(lambda: services.todos.items[COUPONS].run.status == RunStatus.BLOCKED)
    assert json.loads(plugin_file(sim.home).read_bytes()) == plugin


def test_an_export_is_in_the_plugins_format(here, bring, plugin):
    def instants(record):
        return {key: value.replace(".000Z", "Z") if isinstance(value, str) else value for key, value in record.items()}

    bring(plugin)
    here.settings.change(lambda _: {"google_list_id": "bGlzdC0x"})
    ours = here.export()["todos"][0]
    theirs = json.loads(PLUGIN_TODOS.read_bytes(), object_hook=instants)["todos"][0]
    theirs["google"]["syncedAt"] = theirs["google"]["remoteUpdated"]
    assert ours == theirs | {"paseoOps": ours["paseoOps"]}


def test_an_export_beside_a_running_server_restores_everything(here, bring, open_folder, services):
    preset = Preset(label="Quick", provider="scripted")
    run = Run(
        agent_id="gone",
        status=RunStatus.ARCHIVED,
        cursor=Cursor(turns=1, read_until=november(2)),
        branch=Branch(name="b", started_from="a"),
    )
    card = Card(run_id=run.id, position=0, at=november(1), outcome=RunStatus.BLOCKED, reply="Which schema?")
    full = Todo(
        title="SHOP-1 Everything",
        jira_override="",
        order=2.5,
        after=["earlier"],
        keep_in_google=True,
        subtasks=[Subtask(id="a", title="Parent"), Subtask(title="Child", parent_id="a", added_by="Ada")],
        runs=[run],
        google={"one": GoogleLink(task_id="t", edited={"due": november(2)}), "two": GoogleLink(retired=["u"])},
        conflicts=[Conflict(field="title", value="Theirs", origin="Google")],
    )
    queued = Queued(by="Ada", launch=Launch(preset=preset, directory="/srv", prompt="Go"))
    services.settings.change(lambda _: {"presets": [preset], "queue_paused": True, "idle_hours": 0.5})
    last = {"/srv": LastOptions(preset_id=preset.id, worktree=True)}
    services.settings.change(lambda _: {"last_options": last, "jira_projects": "SHOP"})
    turns = services.stored.journal.add([Turn("gone", TurnOutcome.COMPLETED, november(1), november(2), cost=0.5)])
    services.todos.add([full, Todo(title="Deleted", deleted_at=november(3)), Todo(title="Next", queued=queued)])
    services.stored.cards.put([card])

    assert bring(open_folder(services.config.data_dir).export()) == Imported(added=3, settings=5)
    assert (here.todos.items, here.settings.current) == (services.todos.items, services.settings.current)
    assert here.cards.of_run(run.id) == [card]
    assert here.journal.of_agent("gone", 9) == turns
    do(services, services.actions.todos.add("The server goes on"))


@pytest.mark.parametrize("let_go", [Journal.shelve, Journal.forget])
def test_restoring_a_todo_does_not_count_the_turns_of_its_departed_agent_twice(here, bring, let_go):
    here.todos.add([Todo(title="Coupons", runs=(Run(agent_id="a"),))])
    turns = here.journal.add([Turn("a", TurnOutcome.COMPLETED, november(1), november(2), cost=0.5)])
    let_go(here.journal, {"a"})
    backup = here.export()
    with here.todos.editing() as items:
        items.clear()
    assert (bring(backup).added, here.journal.of_agent("a", 9)) == (1, turns)


def test_a_todo_whose_agent_had_descendants_has_the_same_report_after_an_import(here, bring, open_folder, tmp_path):
    def report(name, transfer):
        with closing(Database(tmp_path / name)) as database:
            period = Period(date(2026, 11, 1), date(2026, 11, 7), UTC)
            return build(database, transfer.todos.items.values(), period, november(9))

    there = open_folder(tmp_path / "there")
    there.todos.add([Todo(title="Coupons", created_at=november(1), runs=(Run(agent_id="a", started_at=november(1)),))])
    there.journal.add(
        [
            Turn(agent, TurnOutcome.COMPLETED, november(1), november(2), cost=0.5, cost_before=0, parent_id=parent)
            for agent, parent in (("grandchild", "child"), ("child", "a"), ("a", ""))
        ]
    )
    for _ in range(2):
        bring(there.export())
    assert report("here", here) == report("there", there)
    assert report("here", here).total.effort.dollars == 1.5


def test_an_import_starts_no_agent_and_no_sync(here, bring, open_folder, tmp_path):
    there = open_folder(tmp_path / "there")
    launch = Launch(preset=Preset(label="Quick", provider="scripted"), directory="/srv", prompt="Go")
    there.todos.add([Todo(title="Next", queued=Queued(by="Ada", launch=launch))])
    there.settings.change(lambda _: {"google_enabled": True})
    bring(there.export())
    assert here.settings.current == Settings(queue_paused=True, google_enabled=False)


@pytest.mark.parametrize(
    ("parents", "cause"),
    [
        ([None, *"0123456"], None),
        ([None, *"01234567"], "it can be at most 8 deep."),
        (["gone"], "a parent is missing, or is below its child."),
        (["1", "0"], "a parent is missing, or is below its child."),
    ],
)
def test_subtasks_that_could_not_be_shown_come_in_side_by_side(here, bring, parents, cause):
    subtasks = [{"id": str(number), "title": "Step", "parent_id": parent} for number, parent in enumerate(parents)]
    document = {"version": 1, "todos": [{"id": "a", "title": "Edited by hand", "paseoOps": {"subtasks": subtasks}}]}
    assert bring(document).problems == (
        [f"Todo 1 came in without this. The nesting of its subtasks: {cause}"] if cause else []
    )
    assert len(list(checklist.outline(here.todos.items["a"]))) == len(parents)


def test_a_damaged_store_is_neither_exported_as_empty_nor_half_imported_into(
    open_folder, tmp_path, here, plugin_settings
):
    plugin_settings(promptTemplate="Do it")
    here.todos.file.write_text("{")
    damaged = open_folder(tmp_path / "here")
    for attempt in (damaged.export, lambda: damaged.import_file(PLUGIN_TODOS, tmp_path / "home")):
        with pytest.raises(StorageError, match="cannot be read"):
            attempt()
    assert damaged.settings.current == Settings()


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("", "is not valid JSON"),
        ("[" * 100_000, "is not valid JSON"),
        ([], "is not a todo file"),
        ({"version": 2, "todos": []}, "is version 2 of the format"),
        ({"version": 1, "todos": [], "paseoOps": {"format": 9}}, "exported by a newer paseo-ops"),
        ({"version": 1, "todos": [{}] * (MAX_TODOS + 1)}, "holds 50,001 todos. There can be at most 50,000"),
    ],
    ids=["empty", "endlessly nested", "another kind", "their newer", "our newer", "too many"],
)
def test_a_file_that_cannot_be_taken_is_refused_whole(here, bring, document, cause):
    with pytest.raises(Refusal, match=cause):
        bring(document)
    assert not here.todos.file.exists() and not here.settings.file.exists()


def test_a_missing_or_huge_file_is_refused_unread(here, tmp_path):
    file = tmp_path / "huge.json"
    with pytest.raises(Refusal, match="cannot be read: No such file"):
        here.import_file(file, tmp_path)
    with file.open("wb") as stream:
        stream.truncate(psutil.virtual_memory().total)
    with pytest.raises(Refusal, match="of memory, and this host has"):
        here.import_file(file, tmp_path)


def test_empty_records_that_would_fill_the_memory_are_refused_unparsed(bring, monkeypatch):
    memory = psutil.virtual_memory()._replace(available=10**7)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    with pytest.raises(Refusal, match="of memory, and this host has"):
        bring('{"todos": [' + "{}," * 300_000 + "and so on")


def test_only_the_smallest_part_that_is_at_fault_is_left_out(here, bring, plugin):
    first = plugin["todos"][0]
    first["runs"] = [first["runs"][0] | {"agentId": 7}, first["runs"][0] | {"note": 7}]
    first["google"]["syncedAt"] = "soon"
    assert len(bring(plugin).problems) == 3
    assert (len(here.todos.items[COUPONS].runs), list(here.todos.items[COUPONS].google)) == (1, ["bGlzdC0x"])


def test_text_that_looks_like_hollow_records_is_only_text(here, bring, plugin):
    todos = [plugin["todos"][2] | {"id": str(number), "notes": '\\",{}' * 20_000} for number in range(20)]
    assert bring({"version": 1, "todos": todos}) == Imported(added=20)
