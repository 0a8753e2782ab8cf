"""The todos on disk."""

from collections.abc import Callable, Iterable
from pathlib import Path

from paseo_ops import clock
from paseo_ops.errors import Refusal
from paseo_ops.storage.documents import DocumentFile
from paseo_ops.todos.model import MAX_TODOS, SYNCED_FIELDS, Todo


class TodoStore(DocumentFile[Todo]):
    def __init__(self, folder: Path, on_change: Callable[[], None] = lambda: None) -> None:
        super().__init__(folder / "todos.json", Todo, on_change)

    def add(self, todos: Iterable[Todo]) -> None:
        with self.editing() as items:
            items |= {todo.id: todo for todo in todos}
            if len(items) > MAX_TODOS:
                raise Refusal(f"There can be at most {MAX_TODOS:,} todos. Delete some for good first.")

    def change(self, todo_id: str, edit: Callable[[Todo], Todo]) -> Todo:
        """`edit` gets the todo as it is now, under the lock, so no one else's change is lost."""
        return self.change_each([todo_id], edit)[0]

    def change_each(self, todo_ids: Iterable[str], edit: Callable[[Todo], Todo]) -> list[Todo]:
        """All in one write, or none."""
        changed = []
        with self.editing() as items:
            for todo_id in todo_ids:
                if todo_id not in items:
                    raise Refusal("That todo has been deleted for good.")
                items[todo_id] = _stamped(items[todo_id], edit(items[todo_id]))
                changed.append(items[todo_id])
        return changed


def _stamped(before: Todo, after: Todo) -> Todo:
    """Notes when it changed, and which fields Google is now owed."""
    if after == before:
        return before
    now = clock.now()
    edited = {name: now for name in SYNCED_FIELDS if getattr(before, name) != getattr(after, name)}
    links = {list_id: link.but(edited=link.edited | edited) for list_id, link in after.google.items()}
    return after.but(updated_at=now, google=links)
