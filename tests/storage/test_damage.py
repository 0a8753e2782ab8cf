import json
import sqlite3
from contextlib import closing

import pytest

from paseo_ops.actions.settings import restore_last_good
from paseo_ops.errors import Refusal
from paseo_ops.storage.database import Database
from paseo_ops.storage.folder import StorageError
from paseo_ops.storage.marks import Marks
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from tests.support.acting import OPERATOR, do

DAMAGE = {
    "empty": (lambda data: b"", "it is not valid JSON"),
    "cut short": (lambda data: data[:-20], "it is not valid JSON"),
    "zeroed": (lambda data: bytes(len(data)), "it is not valid JSON"),
    "endlessly nested": (lambda data: b"[" * 100_000, "it is not valid JSON"),
    "another program's": (lambda data: b'{"version": 1, "todos": []}', "it is not a paseo-ops file"),
    "a bad record": (lambda data: data.replace(b'"Second"', b"null"), "the record b has a bad title"),
    "newer": (lambda data: data.replace(b'"format": 2', b'"format": 9'), "in format 9, from a newer paseo-ops"),
}


@pytest.fixture
def good(folder):
    store = TodoStore(folder)
    store.add([Todo(id="a", title="First")])
    store.add([Todo(id="b", title="Second")])
    return store


@pytest.mark.parametrize(("spoil", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_an_unreadable_file_is_never_overwritten_and_the_last_good_copy_has_every_change(folder, good, spoil, cause):
    good.file.write_bytes(spoiled := spoil(good.file.read_bytes()))
    store = TodoStore(folder)
    with pytest.raises(StorageError, match=cause):
        store.add([Todo(title="Third")])
    assert (store.file.read_bytes(), store.last_good_count()) == (spoiled, 2)

    assert store.restore().read_bytes() == spoiled
    assert store.damage is None
    assert store.items == TodoStore(folder).items == good.items


def test_a_file_that_has_gone_is_damage_and_not_an_empty_list(folder, good):
    good.file.unlink()
    store = TodoStore(folder)
    assert "No such file" in store.damage
    assert restore_last_good(store).run(OPERATOR) == "Restored."
    assert store.items == good.items


def test_with_no_good_copy_the_message_says_how_to_start_afresh(folder, good):
    for file in folder.iterdir():
        file.write_text("{")
    store = TodoStore(folder)
    assert store.last_good_count() is None
    assert store.damage.endswith("Mend it, or move it and todos.json.last-good away to start afresh; then restart.")
    with pytest.raises(StorageError):
        store.restore()
    assert [file.read_text() for file in folder.iterdir()] == ["{", "{"]


def test_a_server_starts_on_a_damaged_file_and_restores_it_once(serve, sim, folder, good):
    good.file.write_text("{")
    services = serve(sim, paseo_ops_data_dir=folder)
    assert services.path.run(OPERATOR, services.actions.todos.add("Third")).status == "failed"
    message = do(services, restore_last_good(services.todos))
    [kept] = folder.glob("todos.json.unreadable-*")
    assert message == f"Restored. The file that could not be read is kept as {kept.name}."
    assert services.path.run(OPERATOR, restore_last_good(services.todos)).status == "refused"
    do(services, services.actions.todos.add("Third"))
    assert [todo.title for todo in TodoStore(folder).items.values()] == ["First", "Second", "Third"]


def test_a_record_that_could_not_be_read_back_is_not_saved(folder, good):
    with pytest.raises(Refusal, match="Title: should have at most 2000 characters"):
        good.change("a", lambda todo: todo.but(title="x" * 2_001))
    assert good.items["a"].title == TodoStore(folder).items["a"].title == "First"


def test_damaged_settings_do_not_set_a_paused_queue_going(folder):
    SettingsStore(folder).change(lambda _: {"queue_paused": True})
    (folder / "settings.json").write_text("")
    assert SettingsStore(folder).current.queue_paused


def test_a_file_saved_by_an_editor_with_a_byte_order_mark_still_opens(folder, good):
    good.file.write_text(json.dumps(json.loads(good.file.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    assert TodoStore(folder).items == good.items


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"Not a database. " * 100, "move it away"),
        (lambda data: data[:5_000], "move it away"),
        (lambda data: data[:60] + (9).to_bytes(4) + data[64:], "in format 9, from a newer paseo-ops"),
    ],
    ids=["another kind", "cut short", "newer"],
)
def test_an_unreadable_database_is_refused_and_left_as_it_is(folder, spoil, cause):
    Database(folder).close()
    file = folder / "history.sqlite"
    file.write_bytes(spoiled := spoil(file.read_bytes()))
    with pytest.raises(StorageError, match=cause):
        Database(folder)
    assert file.read_bytes() == spoiled


def test_one_unreadable_mark_does_not_hide_the_others(folder, database):
    Marks(database, "count", int).update({"good": 1, "bad": 2})
    with closing(sqlite3.connect(database.file)) as other, other:
        other.execute("UPDATE marks SET value = '{' WHERE key = 'bad'")
    assert Marks(database, "count", int).items == {"good": 1}
