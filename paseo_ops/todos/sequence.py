"""Todos that come after others."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from paseo_ops.errors import Refusal
from paseo_ops.todos.model import Run, Todo
from paseo_ops.validation import revised
from paseo_ops.words import shortened


def check_after(todos: Mapping[str, Todo], todo_id: str, after: Sequence[str]) -> None:
    """Raises unless the todo may come after all of these."""
    kept = todos[todo_id].after if todo_id in todos else ()
    for other in (each for each in after if each not in kept):
        if other not in todos:
            raise Refusal(f"There is no todo with the id {shortened(other, 60)}.")
        if todos[other].deleted_at:
            raise Refusal(f"{quoted(todos[other])} is deleted, so nothing can come after it.")
        if other == todo_id:
            raise Refusal("A todo cannot come after itself.")
        if todo_id in earlier(todos, other):
            first, second = quoted(todos[todo_id]), quoted(todos[other])
            raise Refusal(f"That would be a cycle: {second} already comes after {first}.")


def earlier(todos: Mapping[str, Todo], todo_id: str) -> set[str]:
    """All that it comes after, directly or through others."""
    found: set[str] = set()
    pending = [todo_id]
    while pending:
        if todo := todos.get(pending.pop()):
            pending += set(todo.after) - found
            found.update(todo.after)
    return found


def chain(todos: dict[str, Todo], ids: Sequence[str]) -> None:
    """Makes each come after the one before it, as well."""
    for first, then in pairwise(ids):
        check_after(todos, then, [first])
        todos[then] = revised(todos[then], after=tuple(dict.fromkeys((*todos[then].after, first))))


def in_or_behind_a_cycle(todos: Mapping[str, Todo]) -> set[str]:
    """Those that could never start. Only a file can bring them in."""
    sorter, stuck = TopologicalSorter({todo.id: todo.after for todo in todos.values()}), set(todos)
    with suppress(CycleError):
        sorter.prepare()
    while ready := sorter.get_ready():
        sorter.done(*ready)
        stuck.difference_update(ready)
    return stuck


def unmerged(todos: Mapping[str, Todo], todo: Todo, project: str) -> list[tuple[Todo, Run]]:
    """The predecessors whose work in this project is on a branch of their own, less those that another builds on."""
    found: list[tuple[Todo, Run]] = []
    pending, met = list(todo.after), {todo.id}
    while pending:
        if (other := todos.get(pending.pop(0))) and other.id not in met:
            met.add(other.id)
            run = next((run for run in reversed(other.runs) if run.agent_id), None)
            if run and run.branch and run.launch.project == project and (run.branch.merged_at or not other.deleted_at):
                found.append((other, run))
            pending += other.after
    # A merged branch took the one below it along. To start from that one would be to start without the later work.
    built_on = {run.branch.started_from for _, run in found if run.branch}
    return [
        (other, run)
        for other, run in found
        if run.branch and not run.branch.merged_at and run.branch.name not in built_on
    ]


def fork(branches: Sequence[tuple[Todo, Run]]) -> str | None:
    """Why no worktree can start from all of these."""
    if len(branches) < 2:
        return None
    names = " and ".join(quoted(todo) for todo, _ in branches)
    return f"Waits for a merge: it can start from one unmerged branch, and {names} each have their own."


def quoted(todo: Todo) -> str:
    return f"“{shortened(todo.title, 60)}”"
