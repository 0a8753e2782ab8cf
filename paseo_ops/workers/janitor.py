"""The two workers that tidy up: one prunes what is stored, and one removes the worktrees of cut-off launches."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paseo_ops import clock
from paseo_ops.actions.runner import Action, ActionRunner, Actor
from paseo_ops.daemon.checkouts import Checkouts
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import DaemonError
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.daemon.workspace import Workspace
from paseo_ops.errors import Refusal
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.worktree import take_inventory
from paseo_ops.loop import Loop
from paseo_ops.memory.known import KnownNames
from paseo_ops.storage.database import Database
from paseo_ops.storage.folder import StorageError
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.model import Run, RunStatus, Todo
from paseo_ops.todos.runs import RunIndex
from paseo_ops.todos.store import TodoStore
from paseo_ops.turns.journal import TURNS_KEPT_FOR, Journal

FIRST_SECONDS = 60.0
ROUND_SECONDS = 3_600.0
MAX_LOOKUPS = 200
"""The most agents of each kind to look up in the daemon in one sweep."""
LAUNCHER = Actor("paseo-ops", "operator")


@dataclass
class Janitor:
    """Prunes old turns, and all that is stored about agents, workspaces and runs that are gone."""

    commands: Commands
    database: Database
    journal: Journal
    runs: RunIndex
    todos: TodoStore
    cards: Cards
    known: KnownNames
    by_agent: Sequence[KeyValueStore[Any]]
    by_workspace: Sequence[KeyValueStore[Any]]

    def __post_init__(self) -> None:
        self.loop = Loop("janitor", self._step)
        self._orphans: set[str] = set()
        self._due = time.monotonic() + FIRST_SECONDS

    def sweep(self) -> None:
        self.journal.prune(clock.now() - TURNS_KEPT_FOR)
        self.database.renew_last_good()
        # A missing file may only have been moved away for a while.
        if self.todos.file.exists() and not self.todos.damage:
            orphans = self.cards.run_ids() - {run.id for todo in self.todos.items.values() for run in todo.runs}
            # An import stores its cards before its todos, so only those that were orphans last time too are dropped.
            self.cards.drop(orphans & self._orphans)
            self._orphans = orphans
        if (view := self.commands.client.view).connected and view.server:
            self._sweep_agents(view, view.server.server_id)
            self._sweep_workspaces(view)

    def _step(self) -> float:
        if time.monotonic() >= self._due:
            pause = FIRST_SECONDS
            # Both errors have their own banner. Raising would repeat every lookup at each snapshot.
            with suppress(DaemonError, StorageError):
                self.sweep()
                pause = ROUND_SECONDS
            self._due = time.monotonic() + pause
        return self._due - time.monotonic()

    def _sweep_agents(self, view: DaemonView, server_id: str) -> None:
        """Forgets this daemon's deleted agents. The mirror need not list an archived one, so the daemon is asked."""
        awaited = self.runs.awaited()
        held = [key for key, bookmark in self.journal.bookmarks.items() if bookmark.server_id == server_id]
        unlisted = [key for key in held if key not in view.agents]
        # A random sample, so that agents which stay from sweep to sweep cannot hide the rest.
        sample = random.sample(unlisted, min(len(unlisted), MAX_LOOKUPS))
        asked = {key: self.commands.agent(key) for key in sample + self.journal.some_shelved(server_id, MAX_LOOKUPS)}
        if self.commands.client.view.server is not view.server:
            return  # After a reconnect, the answers may be another daemon's.
        agents = (asked.get(key) or view.agents.get(key) for key in held if key not in awaited)
        self.journal.shelve({agent.id for agent in agents if agent and agent.archived_at and not agent.loaded})
        deleted = {key for key, agent in asked.items() if agent is None}
        for store in self.by_agent:
            store.update({}, deleted & store.items.keys())
        self.journal.forget(deleted)

    def _sweep_workspaces(self, view: DaemonView) -> None:
        """Keeps a workspace's entries as long as its name: an unlisted one may be in a chart or on another daemon."""
        kept = view.workspaces.keys() | self.known.workspaces.items.keys()
        for store in self.by_workspace:
            store.update({}, store.items.keys() - kept)


class AbandonedWorktrees:
    """Removes the worktree of a launch that was cut off before it had an agent, and so could not do so itself."""

    def __init__(self, checkouts: Checkouts, fleet: Callable[[], Fleet], runner: ActionRunner) -> None:
        self.loop = Loop("abandoned-worktrees", self._step, rest=2)
        self._checkouts = checkouts
        self._fleet = fleet
        self._runner = runner
        self._tried: set[str] = set()

    def _step(self) -> None:
        if (fleet := self._fleet()).daemon.connected and fleet.daemon.local:
            for todo, worktree in self._abandoned(fleet):
                self._tried.add(worktree.id)
                self._runner.run(LAUNCHER, self._removal(todo, worktree))

    def _abandoned(self, fleet: Fleet) -> Iterator[tuple[Todo, Workspace]]:
        passed_over = self._tried | {agent.workspace_id for agent in fleet.agents.values()}
        worktrees = (each for each in fleet.daemon.workspaces.values() if each.kind == "worktree")
        if empty := [each for each in worktrees if each.id not in passed_over]:
            for todo in fleet.todos.values():
                for run in todo.runs:
                    if run.branch and run.status == RunStatus.FAILED and not run.agent_id:
                        yield from ((todo, each) for each in empty if _was_made_for(each, run))

    def _removal(self, todo: Todo, worktree: Workspace) -> Action:
        def run(actor: Actor) -> str:
            if take_inventory(worktree.directory or "").work:
                raise Refusal(f"{worktree.directory} was kept, since it holds files that exist nowhere else.")
            self._checkouts.archive_workspace(worktree.id)
            return "Its launch was cut off before it had an agent."

        return Action("Remove the worktree", todo.id, todo.title, run)


def _was_made_for(worktree: Workspace, run: Run) -> bool:
    """Matches by branch too, which is all the run knows if the daemon's reply was lost. Its name has the run's id."""
    return worktree.id == run.workspace_id or (run.branch is not None and worktree.branch == run.branch.name)
