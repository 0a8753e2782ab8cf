"""The todos on disk."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from paseo_ops import clock
from paseo_ops.errors import Refusal
from paseo_ops.storage.documents import DocumentFile
from paseo_ops.storage.folder import StorageError
from paseo_ops.todos.formats import upgrade_todo
from paseo_ops.todos.model import MAX_TODOS, SYNCED_FIELDS, GoogleLink, Todo


class TodoStore(DocumentFile[Todo]):
    def __init__(self, folder: Path, on_change: Callable[[], None] = lambda: None) -> None:
        super().__init__(folder / "todos.json", Todo, on_change, upgrade_todo)

    def add(self, todos: Iterable[Todo]) -> None:
        with self.editing() as items:
            new = {todo.id: todo for todo in todos}
            self.check_room(len(new.keys() - items.keys()))
            items |= new

    def check_room(self, count: int) -> None:
        """Raises unless this many can be added."""
        if self.damage:
            raise StorageError(self.damage)
        if count and len(self.items) + count > MAX_TODOS:
            raise Refusal(f"There can be at most {MAX_TODOS:,} todos. Delete some for good first.")

    def change(self, todo_id: str, edit: Callable[[Todo], Todo]) -> Todo:
        """Changes one todo. `edit` gets it as it is now, under the lock, so no one else's change is lost."""
        return self.change_each([todo_id], edit)[0]

    def change_each(self, todo_ids: Iterable[str], edit: Callable[[Todo], Todo]) -> list[Todo]:
        """Changes all of these todos in one write, or none."""
        changed = []
        with self.editing() as items:
            for todo_id in todo_ids:
                before = existing(items, todo_id)
                items[todo_id] = _stamped(before, edit(before))
                changed.append(items[todo_id])
        return changed


def existing(todos: Mapping[str, Todo], todo_id: str) -> Todo:
    if todo_id not in todos:
        raise Refusal("That todo has been deleted for good.")
    return todos[todo_id]


def links_with_edits(before: Todo, after: Todo) -> dict[str, GoogleLink]:
    """The todo's Google links, each noting the changed fields that Google does not have yet."""
    edited = {name: clock.now() for name in SYNCED_FIELDS if getattr(before, name) != getattr(after, name)}
    return {list_id: link.replace(edited=link.edited | edited) for list_id, link in after.google.items()}


def with_edit_queued(before: Todo, after: Todo, from_google: bool = False) -> Todo:
    """Flags a queued todo whose prompt is outdated. Others can write to Google, so an edit from there holds it back."""
    if not after.queued or before.prompt_fields == after.prompt_fields:
        return after
    return after.replace(queued=after.queued.replace(edited=True, unconfirmed=after.queued.unconfirmed or from_google))


def _stamped(before: Todo, after: Todo) -> Todo:
    if after == before:
        return before
    return with_edit_queued(before, after).replace(updated_at=clock.now(), google=links_with_edits(before, after))
