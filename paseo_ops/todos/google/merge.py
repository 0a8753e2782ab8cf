"""Pure rules of the sync: merging one task, and matching a listing against the todos."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from paseo_ops import clock
from paseo_ops.todos import checklist
from paseo_ops.todos.google.task import Task, fitted
from paseo_ops.todos.model import SYNCED_FIELDS, Conflict, GoogleLink, SyncedField, Todo

GOOGLE = "Google Tasks"
UNLINKED = GoogleLink()


@dataclass(frozen=True)
class ListRules:
    list_id: str
    since: datetime
    """What was finished before this stays on its own side."""

    def link(self, todo: Todo) -> GoogleLink:
        return todo.google.get(self.list_id, UNLINKED)

    def relink(self, todo: Todo, link: GoogleLink) -> Todo:
        return todo.but(google={**todo.google, self.list_id: link})

    def needs_upload(self, todo: Todo) -> bool:
        link = self.link(todo)
        old = todo.completed_at is not None and todo.completed_at < self.since and not link.uploading_at
        return todo.sync_to_google and not todo.deleted_at and not link.task_id and not old

    def needs_patch(self, todo: Todo) -> bool:
        link = self.link(todo)
        return todo.sync_to_google and not todo.deleted_at and bool(link.task_id and (link.edited or link.tagged))

    def is_pending(self, todo: Todo) -> bool:
        return self.needs_upload(todo) or self.needs_patch(todo) or bool(self.link(self.retire(todo)).deleting)

    def retire(self, todo: Todo) -> Todo:
        """Hands the task of a deleted todo over for deletion. If the todo comes back it is uploaded afresh."""
        link = self.link(todo)
        if not (todo.deleted_at and todo.sync_to_google and link.task_id):
            return todo
        return self.relink(todo, _without_task(_dooming(link, link.task_id)))

    def deleted_there(self, todo: Todo) -> Todo:
        todo = self.relink(todo, _without_task(self.link(todo)))
        return todo if todo.deleted_at else todo.but(deleted_at=clock.now(), deleted_by=GOOGLE, queued=None)

    def pull(self, todos: Mapping[str, Todo], tasks: Iterable[Task]) -> dict[str, Todo]:
        """The todos after this listing. A task's absence from it means nothing."""
        result = dict(todos)
        owners = {self.link(todo).task_id: todo.id for todo in todos.values()}
        retired = {task_id for todo in todos.values() for task_id in self.link(todo).retired}
        for task in tasks:
            if task.id in retired:
                continue
            if task.id in owners:
                todo = self.merge(result[owners[task.id]], task)
            elif task.tag in result:
                todo = self.adopt(result[task.tag], task)
            elif task.deleted or not task.values.title or (task.completed and task.completed < self.since):
                continue
            else:
                todo = self.merge(self.relink(Todo(title=task.values.title), GoogleLink(task_id=task.id)), task)
            result[todo.id], owners[task.id] = todo, todo.id
        return {todo_id: self.retire(todo) for todo_id, todo in result.items()}

    def adopt(self, todo: Todo, task: Task) -> Todo:
        """Links the task that an upload became. If one is linked already, this one is a second copy."""
        link = self.link(todo)
        if link.uploading_at:
            return self.merge(self.relink(todo, link.but(task_id=task.id, uploading_at=None)), task)
        return todo if task.deleted else self.relink(todo, _dooming(link, task.id))

    def merge(self, todo: Todo, task: Task) -> Todo:
        """Field by field against the last synced values. Where both sides changed one, the later edit wins."""
        link = self.link(todo)
        stale = link.remote_updated is not None and task.updated < link.remote_updated
        if stale or not todo.sync_to_google or link.task_id != task.id:
            return todo
        if task.deleted:
            return self.deleted_there(todo)
        theirs, mine, edited = task.values, todo.values, dict(link.edited)
        as_sent = fitted(mine)
        base = link.remote or (theirs if task.updated == link.remote_updated else as_sent)
        for name in SYNCED_FIELDS:
            value = getattr(theirs, name)
            if value == getattr(as_sent, name):
                edited.pop(name, None)
            elif value == getattr(base, name) or (name == "title" and not value):
                continue
            elif name in edited and edited[name] > task.updated:
                todo = _noting(todo, Conflict(field=name, value=_shown(value), origin="Google"))
            else:
                # Text that was cut for Google has a tail that only this side holds.
                if edited.pop(name, None) or getattr(mine, name) != getattr(as_sent, name):
                    todo = _noting(todo, Conflict(field=name, value=_shown(getattr(mine, name)), origin="here"))
                todo = _taking(todo, name, task)
        synced = link.but(remote=theirs, remote_updated=task.updated, edited=edited, tagged=task.tag is not None)
        return self.relink(todo, synced)


def _taking(todo: Todo, name: SyncedField, task: Task) -> Todo:
    value = getattr(task.values, name)
    if name != "done":
        return todo.but(**{name: value}, updated_at=clock.now())
    if not value:
        return checklist.reopen(todo, GOOGLE)
    # With subtasks open it stays open. Nothing is owed to Google either, so the two do not flip each other.
    return todo if todo.open_subtasks else checklist.complete(todo.but(completed_at=task.completed))


def _noting(todo: Todo, conflict: Conflict) -> Todo:
    return todo if conflict in todo.conflicts else todo.but(conflicts=(*todo.conflicts, conflict))


def _shown(value: object) -> str:
    return ("done" if value else "open") if isinstance(value, bool) else str(value or "")


def _dooming(link: GoogleLink, task_id: str) -> GoogleLink:
    return link.but(deleting=(*link.deleting, task_id), retired=(*link.retired, task_id))


def _without_task(link: GoogleLink) -> GoogleLink:
    return GoogleLink(deleting=link.deleting, retired=link.retired)
