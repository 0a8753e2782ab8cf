"""Removes the worktree of a launch that was cut off before it had an agent, and so could not remove it itself."""

from collections.abc import Callable, Iterator

from paseo_ops.actions.runner import Action, ActionRunner, Actor
from paseo_ops.daemon.checkouts import Checkouts
from paseo_ops.daemon.workspace import Workspace
from paseo_ops.errors import Refusal
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.worktree import take_inventory
from paseo_ops.loop import Loop
from paseo_ops.todos.model import Run, RunStatus, Todo

LAUNCHER = Actor("paseo-ops", "operator")


class AbandonedWorktrees:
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
