"""What holds for the samples of each released format, also of one that is added later."""

import sqlite3
from contextlib import closing

import pytest

from paseo_ops.storage.database import FORMAT, Database
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.store import TodoStore
from paseo_ops.todos.transfer import Transfer
from paseo_ops.turns.journal import Journal
from tests.support.samples import FIXTURES, assert_whole

pytestmark = pytest.mark.parametrize("release", sorted(each.name for each in FIXTURES.glob("format-*")))


@pytest.mark.parametrize("store", [TodoStore, SettingsStore])
def test_every_value_of_a_document_file_is_read(release, data, store):
    assert_whole(store(data), FIXTURES / release)


def test_an_export_is_imported_whole_but_for_the_sync_switch_and_the_checks(release, data, database, tmp_path):
    with closing(Database(tmp_path)) as empty:
        here = Transfer(TodoStore(tmp_path), SettingsStore(tmp_path), Cards(empty), Journal(empty))
        stored = SettingsStore(data).current
        left_out = [f"The check of {key} was left out. Set it with: paseo-ops project" for key in stored.projects]
        assert here.import_file(data / "export.json", tmp_path).problems == left_out
        unchecked = {key: each.model_copy(update={"check": ""}) for key, each in stored.projects.items()}
        assert_whole(here.todos, FIXTURES / release)
        assert here.settings.current == stored.model_copy(update={"google_enabled": False, "projects": unchecked})
        assert here.cards.of_run("run-1") == Cards(database).of_run("run-1") != []
        assert here.journal.of_agent("agent-2", 9) == Journal(database).of_agent("agent-2", 9)


def test_reading_upgrades_nothing_and_an_upgrade_keeps_the_old_history(release, data):
    def dumped(file):
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as connection:
            tables = connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table' AND rootpage")
            rows = {sql: connection.execute(f"SELECT * FROM {name}").fetchall() for name, sql in tables.fetchall()}
            return rows, connection.execute("PRAGMA user_version").fetchone()

    before = {file.name: file.read_bytes() for file in data.iterdir()}
    with closing(Database(data, read_only=True)) as database:
        assert Cards(database).of_run("run-1")
    assert {file.name: file.read_bytes() for file in data.iterdir()} == before
    Database(data).close()
    kept = "history.sqlite" if release == f"format-{FORMAT}" else f"history.sqlite.{release}"
    assert dumped(data / kept) == dumped(FIXTURES / release / "history.sqlite")


@pytest.mark.parametrize("store", [TodoStore, SettingsStore])
def test_the_save_that_upgrades_a_document_file_keeps_the_old_one(release, data, store):
    before = (opened := store(data)).file.read_bytes()
    key, item = next(iter(opened.items.items()))
    for copy in ("first", "second"):
        with opened.editing() as items:
            items[f"{key}-{copy}"] = item
    kept = [file.read_bytes() for file in data.glob(f"{opened.file.name}.format-*")]
    assert kept == ([] if release == f"format-{FORMAT}" else [before])
