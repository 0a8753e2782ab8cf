"""What an agent's checkout held at one moment, and what stands in the way of merging or removing it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import PureWindowsPath
from typing import NamedTuple

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.git import Commit, FileDiff, PullRequest, Status
from paseo_ops.daemon.workspace import Workspace
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.model import Run, Todo
from paseo_ops.todos.sequence import quoted
from paseo_ops.words import shortened

FILES_NAMED = 5


@dataclass(frozen=True)
class Checkout:
    """All that a merge or a clean-up rechecks. Two that are equal hold the same work."""

    status: Status
    log: tuple[Commit, ...] = ()
    uncommitted: tuple[FileDiff, ...] = ()
    unlisted: str = ""
    """Why the uncommitted files could not be read."""

    @property
    def head(self) -> str:
        return self.log[0].sha if self.log else ""

    @property
    def unmerged(self) -> list[Commit]:
        return [commit for commit in self.log if not commit.is_on_base]

    @property
    def is_dirty(self) -> bool:
        """The status alone misses new files in a repository that is set not to show them."""
        return self.status.is_dirty or bool(self.uncommitted or self.unlisted)

    @property
    def may_hold_only_copy(self) -> bool:
        """Whether deleting it can lose work. With a detached HEAD, or outside git, no branch keeps anything."""
        return self.is_dirty or not self.status.branch


class Committed(NamedTuple):
    file: FileDiff
    commit: Commit | None = None
    """None for all of a branch's commits together."""


@dataclass(frozen=True, eq=False)
class Review:
    agent: Agent
    read_at: datetime
    checkout: Checkout
    commits: tuple[Commit, ...] = ()
    """Its branch's own. On the base branch itself, those made since the agent was."""
    committed: tuple[Committed, ...] = ()
    gap: str = ""
    """What is missing from `committed`, and why."""
    pull_request: PullRequest | None = None
    target: Checkout | None = None
    """Where the base branch is checked out, which is where the daemon merges."""
    merge_first: tuple[Todo, ...] = ()
    """The todos whose unmerged commits it builds on, in the order in which to merge them."""


def stack(fleet: Fleet, agent: Agent) -> list[tuple[Todo, Run]]:
    """The runs whose branches its own was cut from, the lowest first."""
    below: list[tuple[Todo, Run]] = []
    run = fleet.runs[agent.id].run if agent.id in fleet.runs else None
    while (
        run
        and run.branch
        and (todo := fleet.todos.get(run.branch.stacked_on or ""))
        and all(todo is not met for met, _ in below)
    ):
        branch = run.branch.started_from
        if run := next((each for each in todo.runs if each.branch and each.branch.name == branch), None):
            below.insert(0, (todo, run))
    return below


def worktree_of(fleet: Fleet, agent: Agent) -> Workspace | None:
    workspace = fleet.daemon.workspaces.get(agent.workspace_id or "")
    return workspace if workspace and workspace.kind == "worktree" else None


def agents_of(fleet: Fleet, workspace_id: str | None) -> list[Agent]:
    """Those that are archived with it."""
    return [agent for agent in fleet.forest.agents.values() if agent.workspace_id == workspace_id]


def reopened_by_feedback(fleet: Fleet, agent: Agent) -> Todo | None:
    """Only a todo's newest run can deliver it again."""
    todo, run = fleet.runs.get(agent.id, (None, None))
    return todo if todo and run is todo.run else None


def at_work_in(fleet: Fleet, directory: str) -> list[Agent]:
    root = PureWindowsPath(directory)  # It reads both kinds of separator.
    working = (agent for agent in fleet.forest.agents.values() if agent.at_work)
    return [agent for agent in working if PureWindowsPath(agent.cwd).is_relative_to(root)]


def merge_obstacle(fleet: Fleet, review: Review) -> str | None:
    checkout, status, target = review.checkout, review.checkout.status, review.target
    if not status.branch or not status.base or status.branch == status.base:
        return "It is not on a branch of its own, so there is nothing to merge."
    if review.merge_first:
        order = ", then ".join(map(quoted, review.merge_first))
        return f"Merge {order} first: this branch builds on work that is not on {status.base} yet."
    if working := at_work_in(fleet, status.root):
        return still_working(working)
    if checkout.is_dirty:
        return f"A merge would leave out uncommitted work{_named(checkout)}. Ask the agent to commit or remove it."
    if not checkout.log:
        return f"Its commits could not be read. Check that {status.base} still exists."
    if not checkout.unmerged:
        return f"All of its commits are on {status.base} already."
    if target and target.is_dirty:
        # Undoing a conflict there can take a person's own edits with it.
        where = f"{status.base} is checked out in {target.status.root}"
        return f"{where}, with uncommitted work{_named(target)}. Commit or stash that first."
    return None


def still_working(agents: list[Agent]) -> str:
    name = f"“{shortened(agents[0].name, 60)}”"
    if agents[0].pending_permissions:
        return f"{name} is in the middle of a turn there, and waits for your answer."
    return f"{name} is still working there. Wait for it, or stop it."


def _named(checkout: Checkout) -> str:
    paths = [file.path for file in checkout.uncommitted]
    more = f" and {len(paths) - FILES_NAMED:,} more" if len(paths) > FILES_NAMED else ""
    return f" ({', '.join(paths[:FILES_NAMED])}{more})" if paths else ""
