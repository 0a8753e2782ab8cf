"""An agent's changes as git gave them at one moment, and what stands in the way of merging them."""

from collections.abc import Container
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.workspace import Workspace
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.diff import Diff
from paseo_ops.git.landing import BranchState, Landing, Squash
from paseo_ops.git.repository import Base, Commit, Ref, Repository
from paseo_ops.todos import sequence
from paseo_ops.todos.model import Todo, TodoRun
from paseo_ops.words import escape_controls, listed, quoted

ANOTHER_HOST = (
    "The daemon runs on another host, so git cannot read its worktrees from here. Run paseo-ops on that host, and list "
    "it in PASEO_OPS_PEERS to keep one Inbox."
)


@dataclass(frozen=True, eq=False)
class Review:
    agent_id: str
    title: str
    read_at: datetime
    repository: Repository
    """The agent's checkout, or the project's own once the agent's worktree is gone."""
    branch: Ref
    """The agent's branch. Its name is empty if HEAD is detached."""
    base: Base
    state: BranchState | None
    """None unless the agent is on a branch of its own."""
    commits: list[Commit]
    """The branch's own commits. On the base branch itself, those made since the agent was created."""
    committed: Diff
    uncommitted: Diff | None = None
    """None once its worktree is gone."""
    since_review: Diff | None = None
    """What was committed since changes were last requested."""
    operation: str = ""
    """The git operation that is unfinished in its checkout."""
    gained: tuple[Commit, ...] = ()
    """All that the base would gain by a merge, which can be more than the branch's own commits."""
    base_problem: str = ""
    """Why the base cannot move now, because of the checkout that has it."""
    unpushed: int = 0
    """The commits of the local base that origin's lacks."""
    owns_branch: bool = False
    """Whether only this checkout has ever moved the branch, which shows that nobody else uses it."""

    @property
    def squash(self) -> Squash | None:
        return self.state.squash if self.state else None


def worktree_of(fleet: Fleet, agent_id: str) -> Workspace | None:
    owner = fleet.agents.get(agent_id) or (todo_run.run if (todo_run := fleet.runs.get(agent_id)) else None)
    workspace = fleet.daemon.workspaces.get(owner.workspace_id or "") if owner else None
    return workspace if workspace and workspace.kind == "worktree" else None


def agents_of(fleet: Fleet, workspace_id: str | None) -> list[Agent]:
    """The workspace's agents, which archiving the workspace archives too."""
    return [agent for agent in fleet.tree.agents.values() if agent.workspace_id == workspace_id]


def reopened_by_feedback(fleet: Fleet, agent_id: str) -> Todo | None:
    """The todo that feedback to this agent reopens. Only a todo's newest run can deliver it again."""
    todo, run = fleet.runs.get(agent_id, (None, None))
    return todo if todo and run is todo.run else None


def at_work_in(fleet: Fleet, directory: str | Path) -> list[Agent]:
    """The agents that are in a turn in this directory or below it. Git gives paths with their symlinks resolved."""
    root = Path(directory).resolve()
    working = (agent for agent in fleet.tree.agents.values() if agent.at_work)
    return [agent for agent in working if Path(agent.cwd).resolve().is_relative_to(root)]


def merge_first(fleet: Fleet, agent_id: str) -> list[TodoRun]:
    """The unmerged work that an agent's branch builds on, the lowest first."""
    todo_run = fleet.runs.get(agent_id)
    stack = sequence.stack(fleet.todos, todo_run.run) if todo_run else []
    return [each for each in stack if sequence.is_pending(*each)]


def merge_obstacle(fleet: Fleet, review: Review, merged: Container[str | None] = ()) -> str | None:
    """Why the branch cannot be merged. `merged` has the agents merged earlier in the same batch."""
    state, base = review.state, review.base.name
    if review.operation:
        return f"A {review.operation} is unfinished in its worktree. Ask the agent to finish or abort it."
    if not state:
        return "It is not on a branch of its own, so there is nothing to merge."
    if review.uncommitted and review.repository.is_linked_worktree:
        working = at_work_in(fleet, review.repository.directory)
    else:
        working = [agent for agent in [fleet.agents.get(review.agent_id)] if agent and agent.at_work]
    if working:
        return still_working(working)
    if review.uncommitted and review.uncommitted.files:
        names = listed(escape_controls(file.path) for file in review.uncommitted.files)
        return f"A merge would leave out uncommitted work: {names}. Ask the agent to commit or remove it."
    if state.landing == Landing.EMPTY:
        return "It has committed no change, so there is nothing to merge."
    if state.landing == Landing.MERGED:
        return f"It is on {state.against} already."
    if below := [quoted(todo.title) for todo, run in merge_first(fleet, review.agent_id) if run.agent_id not in merged]:
        return f"Merge {', then '.join(below)} first: this branch builds on work that is not on {base} yet."
    if state.conflicts:
        return f"It conflicts with {state.against} in {listed(state.conflicts)}."
    return review.base_problem or None


def still_working(agents: list[Agent]) -> str:
    name = quoted(agents[0].name)
    if agents[0].pending_permissions:
        return f"{name} is in the middle of a turn there, and waits for your answer."
    return f"{name} is still working there. Wait for it, or stop it."
