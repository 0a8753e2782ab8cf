"""Sending work back, merging it, and removing its worktree. The last two can destroy work, so they read git anew."""

import threading
from collections.abc import Callable
from contextlib import suppress

from paseo_ops import clock
from paseo_ops.actions.agents import only_looking, send
from paseo_ops.actions.inspecting import read_checkout, read_review
from paseo_ops.actions.path import Action, Actor
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.checkouts import Checkouts
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import DaemonError, MergeConflict, NoReply
from paseo_ops.errors import OpsError, Refusal
from paseo_ops.fleet.review import (
    Checkout,
    Review,
    agents_of,
    at_work_in,
    merge_obstacle,
    reopened_by_feedback,
    still_working,
    worktree_of,
)
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.folder import StorageError
from paseo_ops.todos import checklist
from paseo_ops.todos.model import Branch, Todo
from paseo_ops.todos.store import TodoStore
from paseo_ops.words import counted


class ReviewActions:
    def __init__(self, commands: Commands, todos: TodoStore, fleet: Callable[[], Fleet]) -> None:
        self._commands = commands
        self._checkouts = Checkouts(commands.client)
        self._todos = todos
        self._fleet = fleet
        self._git = threading.Lock()
        """Held from recheck to change: merges of different agents share a target."""

    def read(self, agent: Agent) -> Review:
        """What a person looks at before any of these. Unlike other reads it is never shared: it must be new."""
        return read_review(self._checkouts, self._fleet(), agent)

    def read_checkout(self, directory: str) -> Checkout:
        return read_checkout(self._checkouts, directory)

    def send_back(self, as_shown: Agent, verb: str, message: str) -> Action:
        def run(actor: Actor) -> str:
            if not (todo := reopened_by_feedback(self._fleet(), as_shown)):
                return send(self._commands, as_shown, message)
            # It is reopened first, or that could undo a quick new delivery.
            reopened = self._todos.change(todo.id, lambda now: _reopened(now, actor.name))
            try:
                send(self._commands, as_shown, message)
            except OpsError as error:
                if not isinstance(error, NoReply):
                    before = {"runs": todo.runs, "completed_at": todo.completed_at}
                    self._todos.change(todo.id, lambda now: now.model_copy(update=before) if now == reopened else now)
                raise
            return "Sent. The todo is open again." if todo.done else "Message sent."

        return Action(verb, as_shown.id, as_shown.name, run)

    def merge(self, as_shown: Review, on_conflict: Callable[[], None] = lambda: None) -> Action:
        agent, status = as_shown.agent, as_shown.checkout.status

        def run(actor: Actor) -> str:
            with self._git:
                with only_looking():
                    now = self.read(agent)
                if problem := _moved(as_shown, now) or merge_obstacle(self._fleet(), now):
                    raise Refusal(f"{problem} Nothing was merged.")
                try:
                    self._checkouts.merge(status.root, status.base)
                except MergeConflict:
                    on_conflict()
                    raise MergeConflict(f"{status.branch} conflicts with {status.base}. Nothing was merged.") from None
            unsaved = self._record(agent.workspace_id, lambda branch: branch.but(merged_at=clock.now()))
            return f"Merged {status.branch} into {status.base}.{unsaved}"

        return Action("Merge", agent.id, agent.name, run)

    def clean_up(self, agent: Agent, as_shown: Checkout, crew: list[Agent], discard: bool) -> Action:
        def run(actor: Actor) -> str:
            with self._git:
                if not (worktree := worktree_of(self._fleet(), agent)) or not worktree.directory:
                    raise Refusal("That worktree has already been cleaned up.")
                with only_looking():
                    now = self.read_checkout(worktree.directory)
                fleet = self._fleet()
                if working := at_work_in(fleet, now.status.root or worktree.directory):
                    raise Refusal(still_working(working))
                if {each.id for each in agents_of(fleet, worktree.id)} - {each.id for each in crew}:
                    raise Refusal("Another agent has joined the worktree since you looked. Nothing was removed.")
                if _contents(now) != _contents(as_shown):
                    raise Refusal("The worktree has changed since you looked. Nothing was removed: look again.")
                if now.may_hold_only_copy and not discard:
                    raise Refusal("It holds work that is on no branch. Commit that, or choose to discard it.")
                self._checkouts.archive_workspace(worktree.id)
            unsaved = self._record(worktree.id, lambda branch: branch.but(cleaned_at=clock.now()))
            lost = f", discarding {counted(len(now.uncommitted), 'uncommitted file')}" if now.uncommitted else ""
            with suppress(DaemonError):
                if self._checkouts.status(worktree.directory).is_git:
                    return f"Archived, but Paseo kept {worktree.directory}. Its log says why.{unsaved}"
            return f"Cleaned up{lost}.{unsaved}"

        return Action("Clean up", agent.id, agent.name, run)

    def _record(self, workspace_id: str | None, edit: Callable[[Branch], Branch]) -> str:
        """On the run that a worktree was made for. Git has changed by now, so a failure is only a remark."""
        ours = {
            run.id: todo.id
            for todo in self._todos.items.values()
            for run in todo.runs
            if run.branch and run.workspace_id == workspace_id
        }

        def apply(todo: Todo) -> Todo:
            return todo.but(
                runs=tuple(
                    run.but(branch=edit(run.branch)) if run.branch and run.id in ours else run for run in todo.runs
                )
            )

        try:
            self._todos.change_each(set(ours.values()), apply)
        except StorageError as error:
            return f" Its todo could not be told: {error}"
        return ""


def _reopened(todo: Todo, who: str) -> Todo:
    todo = checklist.reopen(todo, who)
    return todo.with_run(run.but(branch=run.branch.but(merged_at=None))) if (run := todo.run) and run.branch else todo


def _moved(as_shown: Review, now: Review) -> str | None:
    before, after = as_shown.checkout, now.checkout
    if (before.status.branch, before.head) != (after.status.branch, after.head):
        return f"{before.status.branch} has moved since you looked. Look again."
    if _base(as_shown) != _base(now):
        return f"{before.status.base} has moved since you looked. Look again."
    return None


def _base(review: Review) -> object:
    """The daemon names a branch's tip only where it is checked out. Elsewhere its distance has to tell."""
    checkout = review.checkout
    return checkout.status.base, checkout.status.behind, len(checkout.unmerged), review.target and review.target.head


def _contents(checkout: Checkout) -> object:
    return checkout.status.branch, checkout.head, checkout.is_dirty, checkout.uncommitted
