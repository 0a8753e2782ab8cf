import os
import resource
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from paseo_ops.actions.runner import Action, ActionOutcome, ActionRunner
from paseo_ops.storage.activity import ActivityLog
from paseo_ops.storage.database import Database
from paseo_ops.storage.folder import StorageError, locked
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from tests.support.acting import OPERATOR
from tests.support.processes import lose_write_access


@contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_refuses_a_change_keeps_the_rest_and_leaves_no_litter(data, in_child):
    def work():
        store = TodoStore(data)
        store.add([Todo(id="before", title="Before")])
        with full_disk(), pytest.raises(StorageError) as raised:
            store.add([Todo(id="during", title="During")])
        assert str(raised.value) == f"Could not save {store.file}: File too large. Nothing was changed."
        assert list(store.items) == list(TodoStore(data).items) == ["before"]
        assert sorted(file.name for file in data.iterdir()) == ["todos.json", "todos.json.last-good"]
        store.add([Todo(id="after", title="After")])

    in_child(work)
    assert list(TodoStore(data).items) == ["before", "after"]


def test_the_database_reports_a_full_disk_until_a_write_succeeds(data, in_child):
    def work():
        database = Database(data)
        marks = KeyValueStore(database, "count", int)
        marks.update({"before": 1})
        with full_disk(), pytest.raises(StorageError, match="Check the disk's free space") as raised:
            marks.update({"during": 2})
        assert (database.problem, marks.items) == (str(raised.value), {"before": 1})
        marks.update({"after": 3})
        assert database.problem is None

    in_child(work)
    with closing(Database(data)) as database:
        assert KeyValueStore(database, "count", int).items == {"before": 1, "after": 3}


def test_an_action_that_needs_no_disk_still_runs_when_it_is_full(data, in_child):
    def work():
        database = Database(data)
        path = ActionRunner(ActivityLog(database, lambda: None))
        with full_disk():
            outcome = path.run(OPERATOR, Action("Stop", "agent-1", "Checkout", lambda actor: "Stopped."))
        assert outcome == ActionOutcome("done", "Stopped.")
        assert database.problem.startswith(f"Could not write to {database.file}")

    in_child(work)


def test_a_folder_that_turns_read_only_refuses_a_change_and_keeps_the_rest(data, in_child):
    def work():
        os.chdir(data)
        store = TodoStore(Path())
        lose_write_access(data)
        with pytest.raises(StorageError, match=r"^Could not save todos.json: Permission denied. Nothing was changed.$"):
            store.change("kept", lambda todo: todo.replace(title="Changed"))
        assert store.items["kept"].title == "Kept"

    TodoStore(data).add([Todo(id="kept", title="Kept")])
    in_child(work)
    assert TodoStore(data).items["kept"].title == "Kept"


def test_a_data_folder_that_cannot_be_made_is_refused_with_the_way_out(data, in_child):
    def work():
        lose_write_access(data)
        with pytest.raises(StorageError, match=r"Permission denied. Set PASEO_OPS_DATA_DIR"), locked(Path("below")):
            pass

    in_child(work)
