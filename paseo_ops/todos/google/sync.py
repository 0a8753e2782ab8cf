"""One round of sync. Each step is stored before the next, so it can stop anywhere."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from paseo_ops import clock
from paseo_ops.errors import Refusal
from paseo_ops.todos.google.api import TasksApi
from paseo_ops.todos.google.errors import GoogleError, Missing, NotAllowed, Outdated, TaskError, TaskRefused
from paseo_ops.todos.google.merge import ListRules, without_deletion
from paseo_ops.todos.google.task import Task, body, fitted
from paseo_ops.todos.model import SYNCED_FIELDS, GoogleLink, SyncedValues, Todo
from paseo_ops.todos.store import TodoStore, existing

UPLOAD_GRACE = timedelta(minutes=2)
"""How long an upload with no reply gets to show in a listing before it is sent again."""
MAX_SERVER_ERRORS = 5
"""After this many server errors in a row, the fault is taken to be Google's and not a task's."""


class Sync:
    def __init__(self, todos: TodoStore, api: TasksApi, rules: ListRules, grace: timedelta = UPLOAD_GRACE) -> None:
        self._todos = todos
        self._api = api
        self._rules = rules
        self._list_id = rules.list_id
        self._grace = grace
        self._listed: set[str] = set()

    def run(self, wanted: Callable[[], bool] = lambda: True) -> dict[str, str]:
        """Returns the error of each todo that Google refused. It stops early once it is no longer `wanted`."""
        listed_at = clock.now()
        tasks = self._api.tasks(self._list_id)
        self._listed = {task.id for task in tasks}
        with self._todos.editing() as items:
            items |= self._rules.pull(items, tasks)
        errors, server_errors = {}, 0
        for todo_id in [todo.id for todo in items.values() if self._rules.is_pending(todo)]:
            if not wanted():
                break
            try:
                self._push(todo_id, listed_at)
                server_errors = 0
            except (TaskError, Refusal) as error:
                errors[todo_id] = str(error)
                server_errors += not isinstance(error, TaskRefused | Refusal)
                if server_errors >= MAX_SERVER_ERRORS:
                    raise GoogleError(str(error)) from None
        return {todo_id: error for todo_id, error in errors.items() if todo_id in self._todos.items}

    def _push(self, todo_id: str, listed_at: datetime) -> None:
        for task_id in self._rules.link(self._change(todo_id, self._rules.retire)).deleting:
            self._delete(todo_id, task_id)
        todo = existing(self._todos.items, todo_id)
        for task_id, done in self._rules.owed_ticks(todo).items():
            self._tick(todo_id, task_id, done)
        link = self._rules.link(todo)
        if self._rules.needs_upload(todo):
            if not link.uploading_at or abs(listed_at - link.uploading_at) >= self._grace:
                self._upload(todo_id, link.uploading_at)
        elif self._rules.needs_patch(todo) and link.task_id:
            try:
                self._update(todo_id, link.task_id)
            except Outdated:
                self._update(todo_id, link.task_id)

    def _tick(self, todo_id: str, task_id: str, done: bool) -> None:
        """Sends the tick of one of Google's subtasks. Any change to its text is left for the next listing."""
        sent: dict[str, object] = {"done": done}
        with suppress(Missing):
            task = self._api.get(self._list_id, task_id)
            sent["updated"] = self._api.patch(self._list_id, task, body(SyncedValues(done=done), ["done"])).updated

        def acknowledge(link: GoogleLink, todo: Todo) -> GoogleLink:
            return link.replace(subtasks={**link.subtasks, task_id: link.subtasks[task_id].replace(**sent)})

        self._relink(todo_id, acknowledge)

    def _delete(self, todo_id: str, task_id: str) -> None:
        with suppress(Missing):
            self._api.delete(self._list_id, task_id)
        self._relink(todo_id, lambda link, _: without_deletion(link, task_id))

    def _update(self, todo_id: str, task_id: str) -> None:
        try:
            self._patch(todo_id, self._api.get(self._list_id, task_id))
        except Missing:
            # A listing has the deleted tasks too, so only a task that it had can have been deleted since.
            if task_id in self._listed:
                self._change(todo_id, self._rules.deleted_there)
            elif self._rules.needs_upload(self._change(todo_id, self._rules.never_there)):
                self._upload(todo_id, None)

    def _upload(self, todo_id: str, earlier: datetime | None) -> None:
        def intend(link: GoogleLink, todo: Todo) -> GoogleLink:
            # A repeat sends the same values, so that either copy can become the link.
            if not earlier:
                link = link.replace(remote=fitted(todo.values, todo.id), remote_updated=None, edited={})
            return link.replace(uploading_at=clock.now())

        values = self._relink(todo_id, intend).remote
        assert values
        try:
            task = self._api.insert(self._list_id, body(values, SYNCED_FIELDS, todo_id))
        except (TaskRefused, NotAllowed) as error:
            still_unknown = earlier if isinstance(error, NotAllowed) else None
            self._relink(todo_id, lambda link, _: link.replace(uploading_at=still_unknown))
            raise
        linked = {"task_id": task.id, "remote": task.values, "remote_updated": task.updated}
        self._relink(todo_id, lambda link, _: link.replace(**linked, tagged=True, uploading_at=None))
        self._patch(todo_id, task)

    def _patch(self, todo_id: str, task: Task) -> None:
        """Sends local edits. `task` must be freshly read: a listing can lag, and Google may not enforce If-Match."""
        todo = self._change(todo_id, lambda todo: self._rules.merge(todo, task))
        if not self._rules.needs_patch(todo):
            return
        sent = self._rules.link(todo)
        fields = [name for name in SYNCED_FIELDS if name in sent.edited or (name == "notes" and sent.tagged)]
        reply = self._api.patch(self._list_id, task, body(fitted(todo.values), fields))

        def acknowledge(todo: Todo) -> Todo:
            link = self._rules.link(todo)
            remote = (link.remote or task.values).replace(**{name: getattr(reply.values, name) for name in fields})
            later = {name: at for name, at in link.edited.items() if at != sent.edited.get(name)}
            return self._rules.merge(self._rules.relink(todo, link.replace(remote=remote, edited=later)), reply)

        self._change(todo_id, acknowledge)

    def _relink(self, todo_id: str, edit: Callable[[GoogleLink, Todo], GoogleLink]) -> GoogleLink:
        rules = self._rules
        return rules.link(self._change(todo_id, lambda todo: rules.relink(todo, edit(rules.link(todo), todo))))

    def _change(self, todo_id: str, edit: Callable[[Todo], Todo]) -> Todo:
        """Changes a todo without `TodoStore.change`, which would take Google's values for edits to send back."""
        with self._todos.editing() as items:
            items[todo_id] = edit(existing(items, todo_id))
        return items[todo_id]
