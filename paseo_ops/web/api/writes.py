"""The API's write operations, independent of HTTP. None answers a request, messages an agent or ends a process."""

import hashlib
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from paseo_ops.actions.launch import QueueActions
from paseo_ops.actions.runner import Action, ActionRunner, Actor
from paseo_ops.actions.settings import save_project
from paseo_ops.actions.todos import TodoActions
from paseo_ops.daemon.wire import Json
from paseo_ops.errors import OpsError, Refusal
from paseo_ops.storage.folder import StorageError
from paseo_ops.storage.settings import Settings
from paseo_ops.todos import paste
from paseo_ops.todos.launch_options import LaunchOptions
from paseo_ops.todos.model import MAX_AFTER, MAX_DEPTH, Todo
from paseo_ops.todos.order import in_order
from paseo_ops.todos.transfer import Imported
from paseo_ops.web.api.inputs import BadField, Import, KeyReused, NewTodos, Placement, ProjectChange, ToQueue, read
from paseo_ops.words import quoted, shortened

CHOICES_NAMED = 20


@dataclass(frozen=True)
class Writes:
    """Each method validates a raw body, and raises BadField or another OpsError if it fails."""

    todos: TodoActions
    queue: QueueActions
    runner: ActionRunner
    actor: Actor
    paseo_home: Path

    def add(self, fields: Any) -> Json:
        wanted = read(NewTodos, fields)
        idempotency_key, added = _hashed_key(wanted), list[Todo]()

        def run(actor: Actor) -> str:
            # The runner makes one addition at a time, so a retry that overtakes its first try waits here.
            self.todos.store.check_room(0)
            todos = self.todos.store.items
            if earlier := _added_with(todos, idempotency_key):
                added.extend(earlier)
                return "Nothing new was added: this idempotency key has been used for the same todos."
            after, launch = _after(todos, wanted), self._launch(wanted)
            if launch and not (wanted.project or launch.preset.directory):
                raise BadField(
                    "project", f"It is needed to queue with “{launch.preset.label}”, which has no directory."
                )
            adding = self.todos.add(wanted.text, wanted.project or "", after, launch, added.extend, idempotency_key)
            return adding.run(actor)

        self._perform(replace(self.todos.add(wanted.text), run=run), "text")
        skipped = paste.read(wanted.text, MAX_DEPTH).what_was_skipped
        return {"ids": [todo.id for todo in added], "skipped": skipped or None}

    def enqueue(self, fields: Any) -> Json:
        wanted = read(ToQueue, fields)
        self.todos.store.check_room(0)
        todos, settings = self.todos.store.items, self.todos.settings.current
        if not (options := self._launch(wanted)):
            raise BadField("queue", f"Name a preset to queue with. {_presets(settings)}")
        entries = []
        for todo in (todos[_known(todos, "ids", todo_id)] for todo_id in dict.fromkeys(wanted.ids)):
            if todo.queued or todo.done:
                raise BadField("ids", f"{quoted(todo.title)} is already {'done' if todo.done else 'in the queue'}.")
            if not (directory := wanted.project or todo.project or options.preset.directory):
                raise BadField(
                    "project", f"It is needed, since neither {quoted(todo.title)} nor the preset has a directory."
                )
            entries.append((todo, options.launch(todo, directory, settings)))
        return {"message": self._perform(self.queue.add(entries, after=_after(todos, wanted)), "ids")}

    def import_todos(self, fields: Any) -> Json:
        file, results = read(Import, fields).file, list[Imported]()
        if not (file.is_absolute() and os.path.isfile(file)):  # noqa: PTH113 (`Path.is_file` can raise)
            raise BadField("file", "It must be the absolute path of a file on the server's host.")
        action = self.todos.import_file(file, self.paseo_home, results.append)
        message = self._perform(action, "file")
        return {"added": results[0].added, "problems": len(results[0].problems), "message": message}

    def project(self, fields: Any) -> Json:
        changes = read(ProjectChange, fields).model_dump(exclude_none=True)
        return {"message": self._perform(save_project(self.todos.settings, changes.pop("directory"), changes), "body")}

    def _perform(self, action: Action, field: str) -> str:
        """Runs and logs an action. A refusal that names no field of its own is reported against `field`."""
        refusals: list[Refusal] = []

        def run(actor: Actor) -> str:
            try:
                return action.run(actor)
            except Refusal as refusal:
                refusals.append(refusal if isinstance(refusal, BadField) else BadField(field, str(refusal)))
                raise

        outcome = self.runner.run(self.actor, replace(action, run=run))
        if outcome.status != "done":
            raise refusals[0] if refusals else OpsError(outcome.message)
        return outcome.message

    def _launch(self, wanted: Placement) -> LaunchOptions | None:
        if wanted.queue is None:
            for field in ("worktree", "start_now", "unattended"):
                if getattr(wanted, field):
                    raise BadField(field, "It applies only to a todo that is queued. Name a preset to queue it with.")
            return None
        if damage := self.todos.settings.damage:
            raise StorageError(damage)
        settings = self.todos.settings.current
        if not (preset := next((each for each in settings.presets if each.label == wanted.queue.strip()), None)):
            raise BadField("queue", f"There is no preset called “{shortened(wanted.queue, 100)}”. {_presets(settings)}")
        briefing = not (wanted.start_now or wanted.unattended)
        return LaunchOptions(preset=preset, worktree=wanted.worktree, briefing=briefing, unattended=wanted.unattended)


def _presets(settings: Settings) -> str:
    labels = ", ".join(each.label for each in settings.presets)
    return f"The presets are: {labels}." if labels else "There are none yet: add one in Settings."


def _after(todos: Mapping[str, Todo], wanted: Placement) -> list[str]:
    if len(wanted.after or ()) > MAX_AFTER:
        raise BadField("after", f"A todo can come after at most {MAX_AFTER} others.")
    return [_known(todos, "after", todo_id) for todo_id in wanted.after or ()]


def _known(todos: Mapping[str, Todo], field: str, todo_id: str) -> str:
    if todo_id in todos and not todos[todo_id].deleted_at:
        return todo_id
    choices = in_order(todo for todo in todos.values() if not (todo.done or todo.deleted_at))
    lines = [f"{todo.id}  {shortened(' '.join(todo.title.split()), 60)}" for todo in choices[-CHOICES_NAMED:]]
    if len(choices) > CHOICES_NAMED:
        lines.append(f"And {len(choices) - CHOICES_NAMED:,} more, which paseo-ops list shows.")
    offer = "\n".join(["These are not done yet:", *lines]) if lines else "No todo is open."
    raise BadField(field, f"There is no todo with the id {quoted(todo_id)}. {offer}")


def _hashed_key(wanted: NewTodos) -> str:
    """Hashes of the idempotency key and its request. They are saved in the todos, so a crash cannot part them."""
    if wanted.idempotency_key is None:
        return ""
    parts = (wanted.idempotency_key, wanted.model_dump_json(exclude_defaults=True))
    return ":".join(hashlib.sha256(part.encode()).hexdigest()[:24] for part in parts)


def _added_with(todos: Mapping[str, Todo], idempotency_key: str) -> list[Todo]:
    key = idempotency_key.partition(":")[0]
    earlier = in_order(todo for todo in todos.values() if key and todo.idempotency_key.startswith(key))
    if any(todo.idempotency_key != idempotency_key for todo in earlier):
        raise KeyReused("idempotency_key", "It has been used for other todos. Each addition needs a key of its own.")
    return earlier


WRITES: dict[str, Callable[[Writes, Any], object]] = {
    "/api/v1/todos": Writes.add,
    "/api/v1/queue": Writes.enqueue,
    "/api/v1/import": Writes.import_todos,
    "/api/v1/project": Writes.project,
}
