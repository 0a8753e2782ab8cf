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
    "empty": (lambda content: b"", "it is not valid JSON"),
    "cut short": (lambda content: content[:-20], "it is not valid JSON"),
    "zeroed": (lambda content: bytes(len(content)), "it is not valid JSON"),
    "endlessly nested": (lambda content: b"[" * 100_000, "it is not valid JSON"),
    "another program's": (lambda data: b'{"version": 1, "todos": []}', "it is not a paseo-ops file"),
    "a bad record": (lambda content: content.replace(b'"Second"', b"null"), "the record b has a bad title"),
    "newer": (lambda content: content.replace(b'"format": 2', b'"format": 9'), "in format 9, from a newer paseo-ops"),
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
    assert services.path.run(OPERATOR, services.actions.todos.add("Third")).status == "failed"
    message = do(services, restore_last_good(services.todos))
    [kept] = data.glob("todos.json.unreadable-*")
    assert message == f"Restored. The file that could not be read is kept as {kept.name}."
    assert services.path.run(OPERATOR, restore_last_good(services.todos)).status == "refused"
    do(services, services.actions.todos.add("Third"))
    assert [todo.title for todo in TodoStore(data).items.values()] == ["First", "Second", "Third"]


def test_a_record_that_could_not_be_read_back_is_not_saved(data, good):
    with pytest.raises(Refusal, match="Title: should have at most 2000 characters"):
        good.change("a", lambda todo: todo.but(title="x" * 2_001))
    assert good.items["a"].title == TodoStore(data).items["a"].title == "First"


def test_damaged_settings_do_not_set_a_paused_queue_going(data):
    SettingsStore(data).change(lambda _: {"queue_paused": True})
    (data / "settings.json").write_text("")
    assert SettingsStore(data).current.queue_paused


def test_a_file_saved_by_an_editor_with_a_byte_order_mark_still_opens(data, good):
    good.file.write_text(json.dumps(json.loads(good.file.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    assert TodoStore(data).items == good.items


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: b"Not a database. " * 100, "move it away"),
        (lambda content: content[:5_000], "move it away"),
        (lambda content: content[:60] + (9).to_bytes(4) + content[64:], "in format 9, from a newer paseo-ops"),
    ],
    ids=["another kind", "cut short", "newer"],
)
def test_an_unreadable_database_is_refused_and_left_as_it_is(data, spoil, cause):
    Database(data).close()
    file = data / "history.sqlite"
    file.write_bytes(spoiled := spoil(file.read_bytes()))
    with pytest.raises(StorageError, match=cause):
        Database(data)
    assert file.read_bytes() == spoiled


def test_one_unreadable_mark_does_not_hide_the_others(data, database):
    Marks(database, "count", int).update({"good": 1, "bad": 2})
    with closing(sqlite3.connect(database.file)) as other, other:
        other.execute("UPDATE marks SET value = '{' WHERE key = 'bad'")
    assert Marks(database, "count", int).items == {"good": 1}
