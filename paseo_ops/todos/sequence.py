"""Dependencies between todos: which comes after which, and the branch that a later todo starts from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from paseo_ops.errors import Refusal
from paseo_ops.git.landing import PENDING, Landing
from paseo_ops.git.repository import project_root
from paseo_ops.todos.model import Run, Todo, TodoRun
from paseo_ops.validation import revised
from paseo_ops.words import quoted, shortened


def check_after(todos: Mapping[str, Todo], todo_id: str, after: Sequence[str]) -> None:
    """Raises unless the todo may come after all of these."""
    kept = todos[todo_id].after if todo_id in todos else ()
    for other in (each for each in after if each not in kept):
        if other not in todos:
            raise Refusal(f"There is no todo with the id {shortened(other, 60)}.")
        if todos[other].deleted_at:
            raise Refusal(f"{quoted(todos[other].title)} is deleted, so nothing can come after it.")
        if other == todo_id:
            raise Refusal("A todo cannot come after itself.")
        if todo_id in earlier(todos, todos[other]):
            first, second = quoted(todos[todo_id].title), quoted(todos[other].title)
            raise Refusal(f"That would be a cycle: {second} already comes after {first}.")


def earlier(todos: Mapping[str, Todo], todo: Todo) -> dict[str, Todo]:
    """All that a todo comes after, directly or through others, by id and the nearest first."""
    found, pending = dict[str, Todo](), list(todo.after)
    for todo_id in pending:  # The loop appends to the list that it iterates over.
        if todo_id not in found and (other := todos.get(todo_id)):
            found[todo_id] = other
            pending += other.after
    return found


def chain(todos: dict[str, Todo], ids: Sequence[str]) -> None:
    """Makes each todo come after the one before it in `ids`, on top of its existing dependencies."""
    for first, then in pairwise(ids):
        check_after(todos, then, [first])
        todos[then] = revised(todos[then], after=tuple(dict.fromkeys((*todos[then].after, first))))


def in_or_behind_a_cycle(todos: Mapping[str, Todo]) -> set[str]:
    """The todos that a dependency cycle would block for good. Only an import can bring in a cycle."""
    sorter, stuck = TopologicalSorter({todo.id: todo.after for todo in todos.values()}), set(todos)
    with suppress(CycleError):
        sorter.prepare()
    while ready := sorter.get_ready():
        sorter.done(*ready)
        stuck.difference_update(ready)
    return stuck


def stack(todos: Mapping[str, Todo], run: Run) -> list[TodoRun]:
    """The runs whose branches this one's was cut from, the lowest first."""
    below: list[TodoRun] = []
    while run.branch and (todo := todos.get(run.branch.stacked_on or "")):
        if not (before := [each for each in todo.runs if each.branch and each.started_at < run.started_at]):
            break
        run = before[-1]
        below.insert(0, TodoRun(todo, run))
    return below


def is_pending(todo: Todo, run: Run) -> bool:
    """Whether the run's commits are still expected to be merged as that todo's."""
    return run.landing in PENDING and not todo.deleted_at and run.id == todo.runs[-1].id


class StartingPoint(NamedTuple):
    """What a todo's worktree must contain of the todos that it comes after."""

    unmerged: TodoRun | None
    """The unmerged run whose branch the worktree starts from."""
    merged: list[TodoRun]
    hold: str | None
    """Why the todo must wait: no single branch has all of the earlier work yet."""


def start_of(todos: Mapping[str, Todo], todo: Todo, project: str) -> StartingPoint:
    runs = [it for it in earlier_branches(todos, todo) if _is_in_project(it.run, project)]
    merged = [it for it in runs if it.run.landing == Landing.MERGED]
    open_ = [it for it in runs if _may_hold_work(*it)]
    built_on = {below.run.id for it in open_ if it.run.landing != Landing.EMPTY for below in stack(todos, it.run)}
    tips = [it for it in open_ if it.run.landing != Landing.EMPTY and it.run.id not in built_on]
    hold = None
    if unready := [(quoted(it.title), run.branch.obstacle) for it, run in open_ if run.branch and run.branch.obstacle]:
        hold = f"Waits for {unready[0][0]}, since it would start without some of that work. {unready[0][1]}"
    elif len(tips) > 1:
        names = " and ".join(quoted(it.todo.title) for it in tips)
        hold = f"Waits for a merge: it can start from one unmerged branch, and {names} each have their own."
    elif tips:
        held = [*stack(todos, tips[0].run), tips[0]]
        began, within = held[0].run.started_at, {it.run.id for it in held}
        if later := [it for it in merged if it.run.id not in within and (it.run.merged_at or began) > began]:
            first, lacking = quoted(tips[0].todo.title), quoted(later[0].todo.title)
            hold = f"Waits for a merge of {first}, whose branch lacks the work of {lacking}."
    return StartingPoint(tips[0] if tips else None, merged, hold)


def _may_hold_work(todo: Todo, run: Run) -> bool:
    """Whether there is anything to wait for. Nothing is known of a branch that was gone before git was first read."""
    is_known = run.branch is not None and bool(run.branch.state or not run.branch.cleaned_at)
    return is_known and run.landing not in (Landing.MERGED, Landing.DISCARDED) and not todo.deleted_at


def _is_in_project(run: Run, directory: str) -> bool:
    return run.launch.project == directory or bool(run.branch and run.branch.repository == project_root(directory))


def earlier_branches(todos: Mapping[str, Todo], todo: Todo) -> Iterator[TodoRun]:
    """The latest run of each todo that this one comes after, directly or not, if that run had a worktree."""
    for other in earlier(todos, todo).values():
        if (run := next((run for run in reversed(other.runs) if run.agent_id), None)) and run.branch:
            yield TodoRun(other, run)
