"""Syncing Google's subtasks as subtasks of their parent's todo. Their text comes in, and only their ticks go back."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress

from paseo_ops.errors import Refusal
from paseo_ops.todos import checklist
from paseo_ops.todos.google.task import GOOGLE, Task
from paseo_ops.todos.model import MAX_TITLE, SubtaskLink, Todo
from paseo_ops.words import shortened

Links = dict[str, SubtaskLink]
"""Subtask links by task id."""


def children(tasks: Sequence[Task], todos_tasks: Set[str]) -> Mapping[str, list[Task]]:
    """Google's subtasks by parent id, in Google's order. A task that is a todo here stays one when indented there."""
    found = defaultdict(list)
    for task in sorted(tasks, key=lambda task: task.position):
        if task.parent and not (task.deleted or task.tag or task.id in todos_tasks) and task.values.title:
            found[task.parent].append(task)
    return found


def pull(todo: Todo, links: Links, below: Sequence[Task], listed: Set[str]) -> tuple[Todo, Links]:
    """`below` has the subtasks of the todo's task. One that is `listed` and not among them was deleted or moved."""
    links = dict(links)
    for task_id in links.keys() & listed - {task.id for task in below}:
        del links[task_id]
        with suppress(Refusal):  # It was removed here too.
            todo = checklist.remove_subtask(todo, _subtask_id(task_id))
    for task in below:
        before = links.get(task.id)
        if before and task.updated < before.updated:
            continue
        with suppress(Refusal):  # The todo has all the subtasks that it can hold.
            todo = _merge(todo, before, task)
            links[task.id] = _link_to(task)
    return todo, links


def owed(todo: Todo, links: Links) -> dict[str, bool]:
    """The ticks that Google does not have yet, by task."""
    ticks = {each.id: each.done for each in todo.subtasks} if links else {}
    return {key: not link.done for key, link in links.items() if ticks.get(_subtask_id(key), link.done) != link.done}


def _link_to(task: Task) -> SubtaskLink:
    values = task.values
    # A subtask here has only a title.
    text = " ".join([values.title, *values.notes.split(), *([f"(due {values.due})"] if values.due else [])])
    return SubtaskLink(title=shortened(text, MAX_TITLE), done=values.done, updated=task.updated)


def _merge(todo: Todo, before: SubtaskLink | None, task: Task) -> Todo:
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
