import json
import sqlite3
from contextlib import closing

import pytest

from paseo_ops.actions.settings import restore_last_good
from paseo_ops.errors import Refusal
from paseo_ops.storage.database import Database
from paseo_ops.storage.folder import StorageError
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from tests.support.acting import OPERATOR, do
from tests.support.commands import paseo_ops

DAMAGE = {
    "empty": (lambda content: b"", "it is not valid JSON"),
    "cut short": (lambda content: content[:-20], "it is not valid JSON"),
    "zeroed": (lambda content: bytes(len(content)), "it is not valid JSON"),
    "endlessly nested": (lambda content: b"[" * 100_000, "it is not valid JSON"),
    "another program's": (lambda data: b'{"version": 1, "todos": []}', "it is not a paseo-ops file"),
    "a bad record": (lambda content: content.replace(b'"Second"', b"null"), "the record b has a bad title"),
    "newer": (lambda content: content.replace(b'"format": 3', b'"format": 9'), "in format 9, from a newer paseo-ops"),
}


@pytest.fixture
def good(data):
    store = TodoStore(data)
    store.add([Todo(id="a", title="First")])
    store.add([Todo(id="b", title="Second")])
    return store


@pytest.mark.parametrize(("spoil", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_an_unreadable_file_is_never_overwritten_and_the_last_good_copy_has_every_change(data, good, spoil, cause):
    good.file.write_bytes(spoiled := spoil(good.file.read_bytes()))
    store = TodoStore(data)
    with pytest.raises(StorageError, match=cause):
        store.add([Todo(title="Third")])
    assert (store.file.read_bytes(), store.last_good_count()) == (spoiled, 2)

    assert store.restore().read_bytes() == spoiled
    assert store.damage is None
    assert store.items == TodoStore(data).items == good.items


def test_a_file_that_has_gone_is_damage_and_not_an_empty_list(data, good):
    good.file.unlink()
    store = TodoStore(data)
    assert "No such file" in store.damage
    assert restore_last_good(store).run(OPERATOR) == "Restored."
    assert store.items == good.items


def test_with_no_good_copy_the_message_says_how_to_start_afresh(data, good):
    for file in data.iterdir():
        file.write_text("{")
    store = TodoStore(data)
    assert store.last_good_count() is None
    assert store.damage.endswith("Mend it, or move it and todos.json.last-good away to start afresh; then restart.")
    with pytest.raises(StorageError):
        store.restore()
    assert [file.read_text() for file in data.iterdir()] == ["{", "{"]


def test_a_server_starts_on_a_damaged_file_and_restores_it_once(serve, sim, data, good):
    good.file.write_text("{")
    services = serve(sim, paseo_ops_data_dir=data)
    assert services.runner.run(OPERATOR, services.actions.todos.add("Third")).status == "failed"
    message = do(services, restore_last_good(services.todos))
    [kept] = data.glob("todos.json.unreadable-*")
    assert message == f"Restored. The file that could not be read is kept as {kept.name}."
    assert services.runner.run(OPERATOR, restore_last_good(services.todos)).status == "refused"
    do(services, services.actions.todos.add("Third"))
    assert [todo.title for todo in TodoStore(data).items.values()] == ["First", "Second", "Third"]


def test_a_record_that_could_not_be_read_back_is_not_saved(data, good):
    with pytest.raises(Refusal, match="Title: should have at most 2000 characters"):
        good.change("a", lambda todo: todo.replace(title="x" * 2_001))
    assert good.items["a"].title == TodoStore(data).items["a"].title == "First"


def test_damaged_settings_do_not_set_a_paused_queue_going(data):
    SettingsStore(data).change(lambda _: {"queue_paused": True})
    (data / "settings.json").write_text("")
    assert SettingsStore(data).current.queue_paused


def test_a_file_saved_by_an_editor_with_a_byte_order_mark_still_opens(data, good):
    good.file.write_text(json.dumps(json.loads(good.file.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    assert TodoStore(data).items == good.items


HISTORY_DAMAGE = {
    "another kind": lambda content: b"Not a database. " * 100,
    "cut short": lambda content: content[:5_000],
    "empty": lambda content: b"",
    "one page zeroed": lambda content: content[:4_096] + bytes(4_096) + content[8_192:],
}


@pytest.mark.parametrize("spoil", HISTORY_DAMAGE.values(), ids=HISTORY_DAMAGE)
@pytest.mark.parametrize("has_copy", [True, False])
def test_damaged_history_gives_way_to_its_copy_and_is_kept(data, spoil, has_copy):
    with closing(Database(data)) as database:
        KeyValueStore(database, "count", int).update({"early": 1})
        if has_copy:
            database.renew_last_good()
        KeyValueStore(database, "count", int).update({"late": 2})
        if has_copy:
            database.renew_last_good()  # It is not yet due.
    database.file.write_bytes(spoiled := spoil(database.file.read_bytes()))

    def opened(**options):
        with closing(Database(data, **options)) as database:
            assert KeyValueStore(database, "count", int).items == ({"early": 1} if has_copy else {})
            return database.loss

    said = "Its copy history.sqlite.last-good is used" if has_copy else "It has no good copy"
    assert said in opened(read_only=True)
    assert database.file.read_bytes() == spoiled
    notice = opened()
    [kept] = data.glob("history.sqlite.unreadable-*")
    assert (said in notice, kept.name in notice, kept.read_bytes(), opened()) == (True, True, spoiled, notice)
    kept.unlink()
    assert opened() == ""


def test_history_that_has_gone_comes_back_from_its_copy(data):
    with closing(Database(data)) as database:
        KeyValueStore(database, "count", int).update({"early": 1})
        database.renew_last_good()
    database.file.unlink()
    with closing(Database(data)) as database:
        assert (KeyValueStore(database, "count", int).items, "it has gone" in database.loss) == ({"early": 1}, True)


def test_a_newer_database_is_refused_and_left_as_it_is(data):
    Database(data).close()
    content = (file := data / "history.sqlite").read_bytes()
    file.write_bytes(newer := content[:60] + (9).to_bytes(4) + content[64:])
    with pytest.raises(StorageError, match="in format 9, from a newer paseo-ops"):
        Database(data)
    assert file.read_bytes() == newer


def test_a_server_and_an_export_work_with_damaged_history_and_settings(serve, sim, data, good):
    SettingsStore(data).change(lambda _: {"max_running": 7})
    for name in ("settings.json", "history.sqlite"):
        (data / name).write_text("Damaged. " * 100)

    exported = paseo_ops("export", PASEO_OPS_DATA_DIR=data)
    document = json.loads(exported.stdout)
    assert (exported.returncode, len(document["todos"]), document["paseoOps"]["settings"]["max_running"]) == (0, 2, 7)
    assert "settings.json.last-good" in exported.stderr and "action log are missing" in exported.stderr
    assert "action log are missing" in serve(sim, paseo_ops_data_dir=data).health().history_loss


def test_one_unreadable_mark_does_not_hide_the_others(data, database):
    KeyValueStore(database, "count", int).update({"good": 1, "bad": 2})
    with closing(sqlite3.connect(database.file)) as other, other:
        other.execute("UPDATE marks SET value = '{' WHERE key = 'bad'")
    assert KeyValueStore(database, "count", int).items == {"good": 1}
