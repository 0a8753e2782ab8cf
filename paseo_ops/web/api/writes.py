"""All that the API can change, apart from HTTP. Nothing here answers a request, messages an agent or ends a process."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from paseo_ops.actions.path import Action, ActionPath, Actor
from paseo_ops.actions.projects import save_project
from paseo_ops.actions.todos import TodoActions
from paseo_ops.daemon.wire import Json
from paseo_ops.errors import OpsError, Refusal
from paseo_ops.storage.folder import StorageError
from paseo_ops.todos import paste
from paseo_ops.todos.drafts import LaunchOptions
from paseo_ops.todos.model import MAX_AFTER, MAX_DEPTH, Todo
from paseo_ops.todos.order import in_order
from paseo_ops.todos.transfer import Imported
from paseo_ops.web.api.inputs import BadField, Import, KeyReused, NewTodos, ProjectChange, read
from paseo_ops.words import shortened

CHOICES_NAMED = 20


@dataclass(frozen=True)
class Writes:
    """Each takes a body as it came, and raises BadField or another OpsError."""

    todos: TodoActions
    path: ActionPath
    actor: Actor
    paseo_home: Path

    def add(self, fields: Any) -> Json:
        wanted = read(NewTodos, fields)
        receipt, added = _receipt(wanted), list[Todo]()

        def run(actor: Actor) -> str:
            # The action path runs one addition at a time, so a retry that overtakes its first try waits here.
            self.todos.store.check_room(0)
            todos = self.todos.store.items
            if earlier := _added_with(todos, receipt):
                added.extend(earlier)
                return "Nothing new was added: this idempotency key has been used for the same todos."
            after, launch = _after(todos, wanted), self._launch(wanted)
            adding = self.todos.add(wanted.text, wanted.project or "", after, launch, added.extend, receipt)
            return adding.run(actor)

        self._perform(replace(self.todos.add(wanted.text), run=run), "text")
        return {
            "ids": [todo.id for todo in added],
            "skipped": paste.read(wanted.text, MAX_DEPTH).what_was_skipped or None,
        }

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
        """Runs it on the action path, which logs it. A refusal that names no field of its own is `field`'s."""
        refusals: list[Refusal] = []

        def run(actor: Actor) -> str:
            try:
                return action.run(actor)
            except Refusal as refusal:
                refusals.append(refusal if isinstance(refusal, BadField) else BadField(field, str(refusal)))
                raise

        outcome = self.path.run(self.actor, replace(action, run=run))
        if outcome.status != "done":
            raise refusals[0] if refusals else OpsError(outcome.message)
        return outcome.message

    def _launch(self, wanted: NewTodos) -> LaunchOptions | None:
        if wanted.queue is None:
            for field in ("worktree", "start_now"):
                if getattr(wanted, field):
                    raise BadField(field, "It applies only to a todo that is queued. Name a preset to queue it with.")
            return None
        if damage := self.todos.settings.damage:
            raise StorageError(damage)
        settings = self.todos.settings.current
        if not (preset := next((each for each in settings.presets if each.label == wanted.queue.strip()), None)):
            labels = ", ".join(each.label for each in settings.presets)
            choices = f"The presets are: {labels}." if labels else "There are none yet: add one in Settings."
            raise BadField("queue", f"There is no preset called “{shortened(wanted.queue, 100)}”. {choices}")
        if not (wanted.project or preset.directory):
            raise BadField("project", f"It is needed to queue with “{preset.label}”, which has no directory.")
        return LaunchOptions(preset=preset, worktree=wanted.worktree, briefing=not wanted.start_now)


def _after(todos: Mapping[str, Todo], wanted: NewTodos) -> list[str]:
    if len(wanted.after or ()) > MAX_AFTER:
        raise BadField("after", f"A todo can come after at most {MAX_AFTER} others.")
    for todo_id in wanted.after or ():
        if todo_id not in todos or todos[todo_id].deleted_at:
            choices = in_order(todo for todo in todos.values() if not (todo.done or todo.deleted_at))
            lines = [f"{todo.id}  {shortened(' '.join(todo.title.split()), 60)}" for todo in choices[-CHOICES_NAMED:]]
            if len(choices) > CHOICES_NAMED:
                lines.append(f"And {len(choices) - CHOICES_NAMED:,} more, which paseo-ops list shows.")
            offer = "\n".join(["These are not done yet:", *lines]) if lines else "No todo is open."
            raise BadField("after", f"There is no todo with the id “{shortened(todo_id, 60)}”. {offer}")
    return wanted.after or []


def _receipt(wanted: NewTodos) -> str:
    """The key and what was asked with it. It is saved in the todos, so no crash can keep one without the other."""
    if wanted.idempotency_key is None:
        return ""
    parts = (wanted.idempotency_key, wanted.model_dump_json(exclude_defaults=True))
    return ":".join(hashlib.sha256(part.encode()).hexdigest()[:24] for part in parts)


def _added_with(todos: Mapping[str, Todo], receipt: str) -> list[Todo]:
    key = receipt.partition(":")[0]
    earlier = in_order(todo for todo in todos.values() if key and todo.receipt.startswith(key))
    if any(todo.receipt != receipt for todo in earlier):
        raise KeyReused("idempotency_key", "It has been used for other todos. Each addition needs a key of its own.")
    return earlier
