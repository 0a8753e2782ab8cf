"""Changes to the list of todos."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paseo_ops import clock
from paseo_ops.actions.runner import Action, Actor
from paseo_ops.errors import Refusal
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos import checklist, order, paste, sequence
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.launch_options import LaunchOptions
from paseo_ops.todos.model import MAX_DEPTH, Queued, Subtask, Todo
from paseo_ops.todos.paste import todo_of, with_subtasks
from paseo_ops.todos.store import TodoStore, existing
from paseo_ops.todos.transfer import Imported, Transfer, plugin_file
from paseo_ops.turns.journal import Journal
from paseo_ops.validation import revised
from paseo_ops.words import counted, quoted, shortened

MAX_PASTED = 1_000
_FIELD_NAMES = {
    "due": "due date",
    "jira_override": "Jira key",
    "sync_to_google": "Google sync",
    "keep_in_google": "what becomes of its Google task",
    "after": "what it comes after",
}


def editing(store: TodoStore, as_shown: Todo, verb: str, edit: Callable[[Todo, Actor], Todo], message: str) -> Action:
    def run(actor: Actor) -> str:
        store.change(as_shown.id, lambda todo: edit(_undeleted(todo, as_shown), actor))
        return message

    return Action(verb, as_shown.id, as_shown.title, run)


def _undeleted(todo: Todo, as_shown: Todo) -> Todo:
    if todo.deleted_at and not as_shown.deleted_at:
        raise Refusal(f"That todo has been deleted by {todo.deleted_by}. Restore it under Deleted first.")
    return todo


def _titles_in(text: str) -> str:
    """The log's name for a paste: the titles of its todos, without bullets, notes and skipped lines."""
    try:
        items = paste.read(text, MAX_DEPTH).items
    except Refusal:
        items = []
    return shortened("; ".join(item.title for item in items)) or "No todo"


def _moved(todo: Todo) -> Todo:
    """Points a queued launch at the todo's new project, so that it starts in the project that it shows."""
    if not (todo.queued and todo.project):
        return todo
    return todo.replace(queued=todo.queued.replace(launch=todo.queued.launch.replace(directory=todo.project)))


def _named(todo: Todo, subtask_id: str) -> str:
    """A subtask's quoted title for the log message, since the entry's target is the whole todo."""
    return next((quoted(each.title) for each in todo.subtasks if each.id == subtask_id), "a subtask")


def _check_branch(todo: Todo, as_shown: Todo, subtask_id: str) -> None:
    if checklist.subtree(todo, subtask_id) - {subtask_id, *(each.id for each in as_shown.subtasks)}:
        raise Refusal("It has a new subtask below it. Look again.")


@dataclass(frozen=True)
class TodoActions:
    store: TodoStore
    settings: SettingsStore
    cards: Cards
    journal: Journal

    def add(
        self,
        text: str,
        project: str = "",
        after: Sequence[str] = (),
        queue: LaunchOptions | None = None,
        on_added: Callable[[list[Todo]], None] = lambda todos: None,
        idempotency_key: str = "",
    ) -> Action:
        """Appends one todo or a pasted list, all or nothing. It needs no daemon."""

        def run(actor: Actor) -> str:
            pasted = paste.read(text, MAX_DEPTH)
            if pasted.skipped and not pasted.items:
                raise Refusal(f"There is no open work in that. {pasted.what_was_skipped}")
            if not 0 < len(pasted.items) <= MAX_PASTED:
                raise Refusal(f"Type a title, or paste up to {MAX_PASTED:,} of them, one per line.")
            new = [todo_of(item, project, dict.fromkeys(after), actor.name) for item in pasted.items]
            if queue:
                directory, settings = project or queue.preset.directory, self.settings.current
                new = [
                    todo.replace(queued=Queued(launch=queue.launch(todo, directory, settings), by=actor.name))
                    for todo in new
                ]
            with self.store.editing() as items:
                self.store.check_room(len(new))
                sequence.check_after(items, new[0].id, after)
                new = order.at_the_end(items, (todo.replace(idempotency_key=idempotency_key) for todo in new))
                items |= {todo.id: todo for todo in new}
            on_added(new)
            subtasks = sum(len(todo.subtasks) for todo in new)
            made = counted(len(new), "todo") + (f" with {counted(subtasks, 'subtask')}" if subtasks else "")
            return f"Added{' and queued' if queue else ''} {made}. {pasted.what_was_skipped}".rstrip()

        return Action("Add todo", "todos", _titles_in(text), run)

    def move(self, as_shown: Todo, past: Todo | None) -> Action:
        """Moves a todo just past the neighbour that the person saw, or to the top if `past` is None."""

        def run(actor: Actor) -> str:
            with self.store.editing() as items:
                todo = existing(items, as_shown.id)
                if past and (todo.order < existing(items, past.id).order) != (as_shown.order < past.order):
                    raise Refusal("The order has changed since you looked. Look again.")
                order.move(items, as_shown.id, past.id if past else None)
            return "Moved."

        return Action("Move todo", as_shown.id, as_shown.title, run)

    def edit(self, as_shown: Todo, fields: Mapping[str, Any]) -> Action:
        """Saves only what differs from `as_shown`, and refuses to overwrite someone else's change of the same field."""

        def run(actor: Actor) -> str:
            wanted = revised(as_shown, **fields)
            changes = {
                name: getattr(wanted, name) for name in fields if getattr(wanted, name) != getattr(as_shown, name)
            }

            def edit(todo: Todo) -> Todo:
                for name, value in changes.items():
                    if getattr(todo, name) not in (getattr(as_shown, name), value):
                        what = _FIELD_NAMES.get(name, name)
                        raise Refusal(
                            f"Someone else changed the {what} meanwhile. Copy yours, then open the todo again."
                        )
                sequence.check_after(self.store.items, todo.id, changes.get("after", ()))
                todo = _undeleted(todo, as_shown).replace(**changes)
                if changes.get("sync_to_google") is False:
                    todo = todo.replace(keep_in_google=fields.get("keep_in_google", True))
                return _moved(todo) if "project" in changes else todo

            self.store.change(as_shown.id, edit)
            return f"Saved {', '.join(_FIELD_NAMES.get(name, name) for name in changes) or 'nothing'}."

        return Action("Edit todo", as_shown.id, as_shown.title, run)

    def complete(self, as_shown: Todo) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            if {each.id for each in todo.open_subtasks} - {each.id for each in as_shown.open_subtasks}:
                raise Refusal("It has a new open subtask. Look again.")
            return checklist.complete(todo)

        return editing(self.store, as_shown, "Complete todo", edit, "Marked as done.")

    def reopen(self, as_shown: Todo) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            return checklist.reopen(todo, actor.name) if todo.done else todo

        return editing(self.store, as_shown, "Reopen todo", edit, "Reopened.")

    def add_subtasks(self, as_shown: Todo, text: str, parent_id: str | None) -> Action:
        def run(actor: Actor) -> str:
            pasted = paste.read(text, MAX_DEPTH - 1)
            if not pasted.items:
                raise Refusal(f"Type a subtask, or paste a list of them. {pasted.what_was_skipped}".rstrip())
            self.store.change(
                as_shown.id,
                lambda todo: with_subtasks(_undeleted(todo, as_shown), pasted.items, parent_id, actor.name),
            )
            titles = shortened(", ".join(quoted(item.title) for item in pasted.items))
            return f"Added {titles}. {pasted.what_was_skipped}".rstrip()

        return Action("Add subtask", as_shown.id, as_shown.title, run)

    def tick(self, as_shown: Todo, subtask_id: str, done: bool) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            if done:
                _check_branch(todo, as_shown, subtask_id)
            return checklist.tick(todo, subtask_id, done)

        verb, did = ("Tick subtask", "Ticked") if done else ("Untick subtask", "Unticked")
        return editing(self.store, as_shown, verb, edit, f"{did} {_named(as_shown, subtask_id)}.")

    def rename_subtask(self, as_shown: Todo, subtask: Subtask, title: str) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            return checklist.rename_subtask(todo, subtask, title)

        message = f"Renamed {quoted(subtask.title)} to {quoted(title.strip())}."
        return editing(self.store, as_shown, "Rename subtask", edit, message)

    def remove_subtask(self, as_shown: Todo, subtask_id: str) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            _check_branch(todo, as_shown, subtask_id)
            return checklist.remove_subtask(todo, subtask_id)

        return editing(self.store, as_shown, "Remove subtask", edit, f"Removed {_named(as_shown, subtask_id)}.")

    def forget_conflicts(self, as_shown: Todo) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            return todo.replace(conflicts=tuple(each for each in todo.conflicts if each not in as_shown.conflicts))

        return editing(self.store, as_shown, "Forget conflicting values", edit, "Forgotten.")

    def delete(self, as_shown: Todo, keep_in_google: bool = False) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            return todo.replace(
                deleted_at=clock.now(), deleted_by=actor.name, queued=None, keep_in_google=keep_in_google
            )

        return editing(self.store, as_shown, "Delete todo", edit, "Deleted. To undo it, restore it under Deleted.")

    def restore(self, as_shown: Todo) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            return todo.replace(deleted_at=None, deleted_by="", queued=None) if todo.deleted_at else todo

        return editing(self.store, as_shown, "Restore todo", edit, "Restored.")

    def purge(self, as_shown: Todo) -> Action:
        def run(actor: Actor) -> str:
            settings = self.settings.current
            with self.store.editing() as items:
                if not (todo := items.pop(as_shown.id, None)) or not todo.deleted_at:
                    raise Refusal("It is no longer among the deleted todos.")
                link = todo.google.get(settings.google_list_id)
                if settings.google_enabled and link and (link.task_id or link.deleting):
                    raise Refusal(
                        "Its task is still in Google Tasks, and would come back as a new todo."
                        + " Delete it there first." * todo.keep_in_google
                    )
            self.cards.drop(run.id for run in todo.runs)
            return "Deleted for good."

        return Action("Delete todo for good", as_shown.id, as_shown.title, run)

    def import_plugin(self, paseo_home: Path) -> Action:
        return self.import_file(plugin_file(paseo_home), paseo_home, lambda result: None)

    def import_file(self, file: Path, paseo_home: Path, on_imported: Callable[[Imported], None]) -> Action:
        def run(actor: Actor) -> str:
            result = Transfer(self.store, self.settings, self.cards, self.journal).import_file(file, paseo_home)
            on_imported(result)
            return str(result)

        return Action("Import", "todos", str(file), run)
