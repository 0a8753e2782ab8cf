"""Ticking todos and subtasks. Every function keeps one rule: a todo is done only when all its subtasks are."""

from collections import defaultdict
from collections.abc import Iterator

from paseo_ops import clock
from paseo_ops.errors import Refusal
from paseo_ops.todos.markers import SubtaskLine
from paseo_ops.todos.model import DELIVERIES, MAX_DEPTH, MAX_SUBTASKS, Subtask, Todo
from paseo_ops.todos.status import Event, transition
from paseo_ops.validation import checked, revised


def outline(todo: Todo) -> Iterator[tuple[Subtask, int]]:
    """Each subtask after its parent, with its depth from 0."""
    children = defaultdict(list)
    for subtask in todo.subtasks:
        children[subtask.parent_id].append(subtask)
    stack = [(subtask, 0) for subtask in reversed(children[None])]
    while stack:
        subtask, depth = stack.pop()
        yield subtask, depth
        stack += [(child, depth + 1) for child in reversed(children.pop(subtask.id, []))]


def complete(todo: Todo) -> Todo:
    """Completes a todo and all its subtasks, on a person's decision."""
    subtasks = tuple(each.replace(completed_at=each.completed_at or clock.now()) for each in todo.subtasks)
    todo = settle(todo.replace(subtasks=subtasks, queued=None, completed_at=todo.completed_at or clock.now()))
    return todo.with_run(todo.run.replace(overridden=True)) if todo.run else todo


def reopen(todo: Todo, who: str) -> Todo:
    """Reopens a todo on a person's decision, which turns down any delivery."""
    if todo.run:
        todo = todo.with_run(transition(todo.run, Event.REOPENED, f"Reopened by {who}"))
    return todo.replace(completed_at=None)


def settle(todo: Todo) -> Todo:
    """Makes a todo agree with its subtasks: open ones reopen it, and the last one ticked completes a delivery."""
    unfinished = bool(todo.open_subtasks)
    if unfinished:
        todo = todo.replace(completed_at=None)
    if (run := todo.run) and run.status in DELIVERIES:
        todo = todo.with_run(transition(run, Event.SUBTASKS_OPEN if unfinished else Event.SUBTASKS_DONE))
        if not unfinished:
            todo = todo.replace(completed_at=todo.completed_at or clock.now(), queued=None)
    return todo


def add_subtask(todo: Todo, title: str, parent_id: str | None, source: str, who: str = "", done: bool = False) -> Todo:
    """Adds a subtask. An open one reopens its ancestors and the todo."""
    if len(todo.subtasks) >= MAX_SUBTASKS:
        raise Refusal(f"A todo can have at most {MAX_SUBTASKS} subtasks.")
    above = _with_ancestors(todo, parent_id) if parent_id else set()
    if len(above) >= MAX_DEPTH:
        raise Refusal(f"Subtasks can nest at most {MAX_DEPTH} deep.")
    fields = {"title": title, "parent_id": parent_id, "source": source, "added_by": who}
    subtask = checked(Subtask, fields | {"completed_at": clock.now() if done else None})
    todo = todo.replace(subtasks=(*todo.subtasks, subtask))
    return todo if done else settle(_set_done(todo, above, False))


def tick(todo: Todo, subtask_id: str, done: bool) -> Todo:
    """Ticks a subtask with its descendants, or unticks it with its ancestors."""
    return settle(_set_done(todo, (subtree if done else _with_ancestors)(todo, subtask_id), done))


def rename_subtask(todo: Todo, as_shown: Subtask, title: str) -> Todo:
    now = next((each for each in todo.subtasks if each.id == as_shown.id), None)
    if not now or now.title != as_shown.title:
        raise Refusal(f"That subtask has been {'renamed' if now else 'removed'} meanwhile.")
    return todo.replace(subtasks=tuple(revised(now, title=title) if each is now else each for each in todo.subtasks))


def remove_subtask(todo: Todo, subtask_id: str) -> Todo:
    removed = subtree(todo, subtask_id)
    return settle(todo.replace(subtasks=tuple(each for each in todo.subtasks if each.id not in removed)))


def subtree(todo: Todo, subtask_id: str) -> set[str]:
    """The ids of a subtask and all its descendants."""
    found = _with_ancestors(todo, subtask_id) & {subtask_id}
    for subtask, _ in outline(todo):
        if subtask.parent_id in found:
            found.add(subtask.id)
    return found


def apply_line(todo: Todo, line: SubtaskLine) -> tuple[Todo, list[str]]:
    """Applies an agent's subtask marker, and says what changed. It ticks only the subtask that the marker names.

    It never completes the todo, since a later line may add to it: `settle` after the last.
    """
    parent_id, title = _resolve(todo, line.title)
    if not (subtask := _find(todo, title, parent_id)):
        todo = add_subtask(todo, title, parent_id, "agent", done=line.done)
        return todo, [f"{'Added and ticked' if line.done else 'Added'}: {todo.subtasks[-1].title}"]
    if line.done and not subtask.done:
        return _set_done(todo, {subtask.id}, True), [f"Ticked: {subtask.title}"]
    return todo, []


def _resolve(todo: Todo, path: str) -> tuple[str | None, str]:
    """Splits `Parent > Child` into parent id and title, but only if Parent is a subtask: "a > b" can be a title too."""
    parent_id = None
    while not _find(todo, path, parent_id):
        head, separator, tail = path.partition(" > ")
        if not separator or not (parent := _find(todo, head, parent_id)):
            break
        parent_id, path = parent.id, tail
    return parent_id, path


def _find(todo: Todo, title: str, parent_id: str | None) -> Subtask | None:
    """Finds a subtask by title. With no parent named, it prefers a top-level one to a nested one."""
    wanted = _normalized(title)
    same = [each for each in todo.subtasks if _normalized(each.title) == wanted]
    exact = [each for each in same if each.parent_id == parent_id]
    return min(exact or ([] if parent_id else same), key=lambda each: each.done, default=None)


def _normalized(title: str) -> list[str]:
    """A title for comparing: a marker loses the emphasis around it, and agents rarely repeat its backticks exactly."""
    return title.replace("`", "").strip("*_").casefold().split()


def _with_ancestors(todo: Todo, subtask_id: str) -> set[str]:
    parents = {each.id: each.parent_id for each in todo.subtasks}
    if subtask_id not in parents:
        raise Refusal("That subtask has been removed.")
    found: set[str] = set()
    current: str | None = subtask_id
    while current and current not in found:
        found.add(current)
        current = parents.get(current)
    return found


def _set_done(todo: Todo, ids: set[str], done: bool) -> Todo:
    moment = clock.now() if done else None
    subtasks = (
        each.replace(completed_at=moment) if each.id in ids and each.done != done else each for each in todo.subtasks
    )
    return todo.replace(subtasks=tuple(subtasks))
