"""Changes to the queue."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from paseo_ops.actions.launch import check_launchable
from paseo_ops.actions.runner import Action, Actor
from paseo_ops.actions.todos import editing
from paseo_ops.errors import Refusal
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos import order, sequence
from paseo_ops.todos.model import Launch, Queued, Todo
from paseo_ops.todos.store import TodoStore, existing
from paseo_ops.validation import revised
from paseo_ops.words import counted


@dataclass(frozen=True)
class QueueActions:
    store: TodoStore
    fleet: Callable[[], Fleet]

    def add(self, entries: Sequence[tuple[Todo, Launch]], chained: bool = False, after: Sequence[str] = ()) -> Action:
        def run(actor: Actor) -> str:
            if not entries:
                raise Refusal("Pick at least one todo.")
            with self.store.editing() as items:
                for as_shown, launch in entries:
                    todo = existing(items, as_shown.id)
                    check_launchable(self.fleet(), todo, as_shown, launch)
                    queued = Queued(launch=launch, by=actor.name)
                    sequence.check_after(items, todo.id, after)
                    todo = revised(todo, after=tuple(dict.fromkeys((*todo.after, *after))))
                    items[todo.id] = todo.replace(project=todo.project or launch.directory, queued=queued)
                ids = [todo.id for todo, _ in entries]
                order.arrange(items, ids)
                if chained:
                    sequence.chain(items, ids)
            return f"Queued {counted(len(entries), 'todo')}."

        return Action("Queue", "queue", "; ".join(todo.title for todo, _ in entries), run)

    def confirm_change(self, as_shown: Todo) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            if not todo.queued:
                raise Refusal("That todo has left the queue.")
            if todo.prompt_fields != as_shown.prompt_fields:
                raise Refusal("That todo has changed again since you looked. Open it again.")
            return todo.replace(queued=todo.queued.replace(unconfirmed=False, by=actor.name))

        return editing(self.store, as_shown, "Confirm the change", edit, "Confirmed. It keeps its place in the queue.")

    def remove(self, as_shown: Todo) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            if not todo.queued:
                raise Refusal("That todo has left the queue.")
            return todo.replace(queued=None)

        return editing(self.store, as_shown, "Remove from queue", edit, "Removed from the queue.")
