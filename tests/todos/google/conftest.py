from datetime import timedelta

import pytest

from paseo_ops import clock
from paseo_ops.todos.google.api import TasksApi
from paseo_ops.todos.google.credentials import load_account
from paseo_ops.todos.google.merge import ListRules
from paseo_ops.todos.google.sync import Sync
from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from tests.support.fake_google import LIST, FakeGoogle


class Here:
    """This side of the sync: a real store and client, with each round run by the test."""

    def __init__(self, folder, api):
        self.folder, self.api, self.since = folder, api, clock.now()
        self.restart()

    def restart(self):
        self.store = TodoStore(self.folder)
        assert not self.store.damage

    def sync(self, list_id=LIST, grace=timedelta(0)):
        return Sync(self.store, self.api, ListRules(list_id, self.since), grace).run()

    def add(self, title, **fields):
        self.store.add([todo := Todo(title=title, **fields)])
        return todo.id

    def synced(self, title="Task", **fields):
        """The ids of a new todo and of its task."""
        todo_id = self.add(title, **fields)
        assert self.sync() == {}
        return todo_id, self[todo_id].google[LIST].task_id

    def edit(self, todo_id, **fields):
        self.store.change(todo_id, lambda todo: todo.replace(**fields))

    def delete(self, todo_id):
        self.edit(todo_id, deleted_at=clock.now(), deleted_by="Ada")

    def todos(self):
        return [todo for todo in self.store.items.values() if not todo.deleted_at]

    def titles(self):
        return sorted(todo.title for todo in self.todos())

    def __getitem__(self, todo_id):
        return self.store.items[todo_id]


@pytest.fixture
def google(request):
    with FakeGoogle(**getattr(request, "param", {})) as fake:
        yield fake


@pytest.fixture
def api(google, tmp_path, cleanup):
    api = TasksApi(load_account(str(google.write_credentials(tmp_path / "ada.json"))), google.url)
    cleanup.callback(api.close)
    return api


@pytest.fixture
def here(tmp_path, api):
    return Here(tmp_path, api)
