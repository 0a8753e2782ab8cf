"""Notices when a run's branch, its base or its worktree changes, and has it read from git again."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from paseo_ops.actions.branches import Branches, can_change, repository_of_run, uncommitted_names
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.command import GitError
from paseo_ops.git.repository import Repository
from paseo_ops.loop import Loop
from paseo_ops.todos import sequence
from paseo_ops.todos.model import Run, Todo, TodoRun

POLL_SECONDS = 1.0
STATUS_SECONDS = 4.0
"""How often one worktree, in rotation, gets a `git status`: editing a file changes nothing in git's directory."""
RETRY_SECONDS = 30.0
"""The delay before reading a branch again that git could not read."""
BATCH = 5
"""Branches that are read in one step. A base can have hundreds, and actions and the tracker wait for each step."""


class _Watch(NamedTuple):
    repository: Repository | None
    files: tuple[str, ...]
    seen: object
    """What the files and the stored facts were just before the branch was last read."""


class BranchWatcher:
    def __init__(self, fleet: Callable[[], Fleet], branches: Branches) -> None:
        self.loop = Loop("branch-watcher", self.step)
        self._fleet = fleet
        self._branches = branches
        self._watches: dict[str, _Watch] = {}
        self._alive: tuple[object, object, list[TodoRun]] = None, None, []
        self._status_read_at: dict[str, float] = {}

    def step(self) -> float:
        fleet = self._fleet()
        if not fleet.daemon.local:
            return POLL_SECONDS
        alive, watches, changed = self._runs_to_watch(fleet), dict[str, _Watch](), list[TodoRun]()
        times: dict[str, object] = {}
        for todo_run in alive:
            watch = self._watches.get(todo_run.run.id)
            if watch and watch.seen == _signature(fleet.todos, todo_run.run, watch.files, times):
                watches[todo_run.run.id] = watch
            else:
                changed.append(todo_run)
        changed.sort(key=lambda each: each.run.workspace_id not in fleet.daemon.workspaces)  # Old runs can wait.
        watches |= {run.id: _watch(fleet.todos, run, times) for _, run in changed[:BATCH]}
        if batch := changed[:BATCH] or self._next_with_edits(alive, watches):
            self._branches.refresh(batch)
        self._watches = watches
        return 0.01 if len(changed) > BATCH else POLL_SECONDS

    def _runs_to_watch(self, fleet: Fleet) -> list[TodoRun]:
        """The runs whose branch can still change, and those whose worktree Paseo has restored."""
        todos, workspaces = fleet.todos, fleet.daemon.workspaces
        if self._alive[0] is not todos or self._alive[1] is not workspaces:
            kept = (TodoRun(todo, run) for todo in todos.values() if not todo.deleted_at for run in todo.runs)
            runs = [it for it in kept if can_change(it.run) or (it.run.branch and it.run.workspace_id in workspaces)]
            self._alive = todos, workspaces, runs
        return self._alive[2]

    def _next_with_edits(self, alive: list[TodoRun], watches: Mapping[str, _Watch]) -> list[TodoRun]:
        """Reads the status of the next worktree in rotation. Returns its run if the uncommitted files changed."""
        read_at, now = self._status_read_at, time.monotonic()
        if now - max(read_at.values(), default=0) < STATUS_SECONDS:
            return []
        read_at = self._status_read_at = {key: at for key, at in read_at.items() if key in watches}
        with_worktree = (each for each in alive if each.run.branch and not each.run.branch.cleaned_at)
        if not (todo_run := min(with_worktree, key=lambda each: read_at.get(each.run.id, 0), default=None)):
            return []
        read_at[todo_run.run.id], branch, worktree = now, todo_run.run.branch, watches[todo_run.run.id].repository
        with suppress(GitError):
            if branch and worktree and uncommitted_names(worktree) != branch.uncommitted:
                return [todo_run]
        return []


def _watch(todos: Mapping[str, Todo], run: Run, times: dict[str, object]) -> _Watch:
    repository, files = None, [run.launch.directory]
    with suppress(GitError):
        repository = repository_of_run(run)
        files += map(str, repository.watched_files(run.branch.name, run.branch.base) if run.branch else ())
    return _Watch(repository, tuple(files), _signature(todos, run, tuple(files), times))


def _signature(todos: Mapping[str, Todo], run: Run, files: tuple[str, ...], times: dict[str, object]) -> object:
    """A value that changes when the branch may have. `times` caches stat results, which branches mostly share."""
    for file in files:
        if file not in times:
            try:
                facts = os.stat(file)  # noqa: PTH116 (it is several times as fast)
                times[file] = facts.st_ino, facts.st_mtime_ns
            except OSError:
                times[file] = None
    branch, stack = run.branch, sequence.stack(todos, run)
    retry = branch and branch.problem and time.monotonic() // RETRY_SECONDS
    below = [(todo.deleted_at, each.landing, each.branch and each.branch.commit) for todo, each in stack[-1:]]
    return [times[file] for file in files], branch and (branch.name, branch.base), below, retry
