"""Pure rules of the sync: merging one task, and matching a listing against the todos.

Google's subtasks become subtasks of their parent's todo. Their text comes in, and only their ticks go back.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from paseo_ops import clock
from paseo_ops.errors import Refusal
from paseo_ops.todos import checklist
from paseo_ops.todos.google.task import GOOGLE, Task, fitted
from paseo_ops.todos.model import (
    MAX_TITLE,
    SYNCED_FIELDS,
    Conflict,
    GoogleLink,
    SubtaskLink,
    SyncedField,
    SyncedValues,
    Todo,
)
from paseo_ops.todos.store import links_with_edits, with_edit_queued
from paseo_ops.words import shortened

UNLINKED = GoogleLink()
SubtaskLinks = dict[str, SubtaskLink]
"""Subtask links by task id."""


@dataclass(frozen=True)
class ListRules:
    list_id: str
    since: datetime
    """Todos and tasks that were finished before this time are not synced."""

    def link(self, todo: Todo) -> GoogleLink:
        return todo.google.get(self.list_id, UNLINKED)

    def relink(self, todo: Todo, link: GoogleLink) -> Todo:
        return todo.replace(google={**todo.google, self.list_id: link})

    def needs_upload(self, todo: Todo) -> bool:
        link = self.link(todo)
        old = todo.completed_at is not None and todo.completed_at < self.since and not link.uploading_at
        return _should_sync(todo) and not link.task_id and not old

    def needs_patch(self, todo: Todo) -> bool:
        link = self.link(todo)
        return _should_sync(todo) and bool(link.task_id and (link.edited or link.tagged))

    def needs_removal(self, todo: Todo) -> bool:
        return bool(self.link(self.retire(todo)).deleting)

    def owed_ticks(self, todo: Todo) -> dict[str, bool]:
        return _owed_ticks(todo, self.link(todo).subtasks) if _should_sync(todo) else {}

    def is_pending(self, todo: Todo) -> bool:
        changed = self.needs_patch(todo) or bool(self.owed_ticks(todo))
        return changed or self.needs_upload(todo) or self.needs_removal(todo)

    def retire(self, todo: Todo) -> Todo:
        """Hands the task of a deleted or switched-off todo over for deletion. If it comes back it is sent afresh."""
        link = self.link(todo)
        if _should_sync(todo) or todo.keep_in_google or not link.task_id:
            return todo
        deleting, retired = (*link.deleting, link.task_id), (*link.retired, link.task_id)
        return self.relink(todo, GoogleLink(deleting=deleting, retired=retired))

    def deleted_there(self, todo: Todo) -> Todo:
        """Applies a deletion made in Google. The link keeps the last synced values, in case that is undone."""
        link = self.link(todo)
        assert link.task_id
        todo = self.relink(todo, link.replace(task_id=None, retired=(*link.retired, link.task_id), subtasks={}))
        return todo.replace(deleted_at=clock.now(), deleted_by=GOOGLE, queued=None) if _should_sync(todo) else todo

    def never_there(self, todo: Todo) -> Todo:
        """Unlinks a task that Google does not know, as after an import from another account, to upload it afresh."""
        link = self.link(todo)
        return self.relink(todo, GoogleLink(deleting=link.deleting, retired=(*link.retired, link.task_id or "")))

    def pull(self, todos: Mapping[str, Todo], tasks: Sequence[Task]) -> dict[str, Todo]:
        """The todos after this listing. A task's absence from it means nothing."""
        listed = {task.id for task in tasks}
        result = {todo_id: self._follow(todo, listed) for todo_id, todo in todos.items()}
        links = {todo_id: self.link(todo) for todo_id, todo in result.items()}
        owners = {task_id: todo_id for todo_id, link in links.items() for task_id in _task_ids(link)}
        # Someone may tidy the tag away before it is seen. The upload is then known by its text.
        tagged = {task.tag for task in tasks if task.id not in owners}
        unanswered = {
            _text(link.remote): todo_id
            for todo_id, link in links.items()
            if link.uploading_at and link.remote and todo_id not in tagged
        }
        children, live = _subtasks_by_parent(tasks, owners.keys()), {task.id for task in tasks if not task.deleted}

        def with_subtasks(todo: Todo) -> Todo:
            link = self.link(todo)
            if not (link.task_id and link.task_id in live and _should_sync(todo)):
                return todo
            pulled, links = _pull_subtasks(todo, link.subtasks, children.get(link.task_id, []), listed)
            todo = with_edit_queued(todo, pulled, from_google=True)
            return todo if links == link.subtasks else self.relink(todo, link.replace(subtasks=links))

        # Pull the subtasks first: open ones would keep the todo from being completed.
        result = {todo_id: with_subtasks(todo) for todo_id, todo in result.items()}
        # Of two copies of an upload, the one that is left must become the link.
        for task in sorted(tasks, key=lambda task: (task.deleted, bool(task.parent))):
            if task.id in owners:
                todo = result[owners[task.id]]
                todo = self.merge(todo, task) if task.id == self.link(todo).task_id else self._revisit(todo, task)
            elif task.tag in result:
                todo = self._adopt(result[task.tag], task)
            elif task.deleted or not task.values.title or (task.completed and task.completed < self.since):
                continue
            elif _text(task.values) in unanswered:
                todo = self._adopt(result[unanswered.pop(_text(task.values))], task)
            elif task.parent and (task.parent in owners or task.parent not in live):
                continue  # Only a subtask whose parent stays on Google's side becomes a todo.
            else:
                todo = self.merge(self.relink(Todo(title=task.values.title), GoogleLink(task_id=task.id)), task)
            result[todo.id], owners[task.id] = todo, todo.id
        return {todo_id: self.retire(with_subtasks(todo)) for todo_id, todo in result.items()}

    def _follow(self, todo: Todo, listed: set[str]) -> Todo:
        """Moves a link to this list's id if its task is listed here, since `@default` is a second id for a list."""
        for list_id, link in todo.google.items() if self.list_id not in todo.google else ():
            if not listed.isdisjoint(_task_ids(link)):
                others = {key: each for key, each in todo.google.items() if key != list_id}
                return self.relink(todo.replace(google=others), link)
        return todo

    def _revisit(self, todo: Todo, task: Task) -> Todo:
        """Handles a listed task that the todo retired. It is linked again only if updated since, so not through lag."""
        link = self.link(todo)
        if task.deleted:
            return self.relink(todo, without_deletion(link, task.id))
        vacant = not (link.task_id or link.uploading_at) and link.retired[-1] == task.id
        wanted = todo.sync_to_google and (not todo.deleted_at or todo.deleted_by == GOOGLE)
        if not (vacant and wanted and link.remote_updated and task.updated > link.remote_updated):
            return todo
        todo = self.relink(todo.replace(deleted_at=None), link.replace(task_id=task.id, retired=link.retired[:-1]))
        return self.merge(todo, task)

    def _adopt(self, todo: Todo, task: Task) -> Todo:
        """Links the task that an upload became. If none is awaited, this one is a second copy."""
        link = self.link(todo)
        if link.uploading_at:
            return self.merge(self.relink(todo, link.replace(task_id=task.id, uploading_at=None)), task)
        link = link.replace(retired=(task.id, *link.retired))
        if task.deleted:
            return self.relink(todo, link)
        # Someone may have edited the duplicate.
        for name in SYNCED_FIELDS:
            if getattr(task.values, name) != getattr(fitted(todo.values, todo.id), name):
                todo = _with_conflict(
                    todo, Conflict(field=name, value=_shown(getattr(task.values, name)), origin="Google")
                )
        return self.relink(todo, link.replace(deleting=(*link.deleting, task.id)))

    def merge(self, todo: Todo, task: Task) -> Todo:
        """A three-way merge against the last synced values. Where both sides changed a field, the later edit wins."""
        link = self.link(todo)
        stale = link.remote_updated is not None and task.updated < link.remote_updated
        if stale or link.task_id != task.id:
            return todo
        if task.deleted:
            return self.deleted_there(todo)
        if todo.keep_in_google and not _should_sync(todo):
            return todo  # The two stay unsynced until the todo comes back.
        theirs, mine, edited = task.values, todo.values, dict(link.edited)
        as_sent = fitted(mine)
        base = link.remote or (theirs if task.updated == link.remote_updated else as_sent)
        before = todo
        for name in SYNCED_FIELDS:
            value = getattr(theirs, name)
            if value == getattr(as_sent, name):
                edited.pop(name, None)
            elif value == getattr(base, name) or (name == "title" and not value):
                continue
            elif name in edited and edited[name] > task.updated:
                todo = _with_conflict(todo, Conflict(field=name, value=_shown(value), origin="Google"))
            else:
                # Text that was cut for Google has a tail that only this side holds.
                if edited.pop(name, None) or getattr(mine, name) != getattr(as_sent, name):
                    todo = _with_conflict(todo, Conflict(field=name, value=_shown(getattr(mine, name)), origin="here"))
                todo = _with_remote_value(todo, name, task)
        synced = link.replace(remote=theirs, remote_updated=task.updated, edited=edited, tagged=task.tag is not None)
        todo = with_edit_queued(before, todo, from_google=True)
        # The todo's links to other lists must still send this change.
        return self.relink(todo.replace(google=links_with_edits(before, todo)), synced)


def without_deletion(link: GoogleLink, task_id: str) -> GoogleLink:
    return link.replace(deleting=tuple(each for each in link.deleting if each != task_id))


def _should_sync(todo: Todo) -> bool:
    return todo.sync_to_google and not todo.deleted_at


def _task_ids(link: GoogleLink) -> tuple[str, ...]:
    return (*link.retired, link.task_id) if link.task_id else link.retired


def _text(values: SyncedValues) -> tuple[str, str]:
    return values.title, values.notes.strip()


def _with_remote_value(todo: Todo, name: SyncedField, task: Task) -> Todo:
    value = getattr(task.values, name)
    if name != "done":
        return todo.replace(**{name: value}, updated_at=clock.now())
    if not value:
        return checklist.reopen(todo, GOOGLE)
    # Open subtasks keep the todo open. That is not sent to Google, or each side would undo the other.
    return todo if todo.open_subtasks else checklist.complete(todo.replace(completed_at=task.completed))


def _with_conflict(todo: Todo, conflict: Conflict) -> Todo:
    return todo if conflict in todo.conflicts else todo.replace(conflicts=(*todo.conflicts, conflict))


def _shown(value: object) -> str:
    return ("done" if value else "open") if isinstance(value, bool) else str(value or "")


def _subtasks_by_parent(tasks: Sequence[Task], todos_tasks: Set[str]) -> Mapping[str, list[Task]]:
    """Google's subtasks by parent id, in Google's order. A task that is a todo here stays one when indented there."""
    found = defaultdict(list)
    for task in sorted(tasks, key=lambda task: task.position):
        if task.parent and not (task.deleted or task.tag or task.id in todos_tasks) and task.values.title:
            found[task.parent].append(task)
    return found


def _pull_subtasks(
    todo: Todo, links: SubtaskLinks, below: Sequence[Task], listed: Set[str]
) -> tuple[Todo, SubtaskLinks]:
    """Merges Google's subtasks, given in `below`. A task that is `listed` but not there was deleted or moved."""
    links = dict(links)
    for task_id in links.keys() & listed - {task.id for task in below}:
        del links[task_id]
        with suppress(Refusal):  # The subtask was removed here too.
            todo = checklist.remove_subtask(todo, _subtask_id(task_id))
    for task in below:
        before = links.get(task.id)
        if before and task.updated < before.updated:
            continue
        with suppress(Refusal):  # The todo has all the subtasks that it can hold.
            todo = _merge_subtask(todo, before, task)
            links[task.id] = _link_to(task)
    return todo, links


def _owed_ticks(todo: Todo, links: SubtaskLinks) -> dict[str, bool]:
    """The ticks that Google does not have yet, by task."""
    ticks = {each.id: each.done for each in todo.subtasks} if links else {}
    return {key: not link.done for key, link in links.items() if ticks.get(_subtask_id(key), link.done) != link.done}


def _link_to(task: Task) -> SubtaskLink:
    values = task.values
    # A subtask here has only a title.
    text = " ".join([values.title, *values.notes.split(), *([f"(due {values.due})"] if values.due else [])])
    return SubtaskLink(title=shortened(text, MAX_TITLE), done=values.done, updated=task.updated)


def _merge_subtask(todo: Todo, before: SubtaskLink | None, task: Task) -> Todo:
    """Takes what has changed in Google since `before`. A subtask that was removed here does not come back."""
    now = _link_to(task)
    subtask = next((each for each in todo.subtasks if each.id == _subtask_id(task.id)), None)
    if not (subtask or before):
        *others, added = (todo := checklist.add_subtask(todo, now.title, None, "user", GOOGLE, now.done)).subtasks
        return todo.replace(subtasks=(*others, added.replace(id=_subtask_id(task.id))))
    if subtask and before and now.title != before.title:
        todo = checklist.rename_subtask(todo, subtask, now.title)
    if subtask and before and now.done != before.done:
        todo = checklist.tick(todo, subtask.id, now.done)
    return todo


def _subtask_id(task_id: str) -> str:
    return f"google-{task_id}"
