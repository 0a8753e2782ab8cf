"""Controls on an agent's changes."""

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.review import worktree_of
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.controls.control import Control
from paseo_ops.views.controls.targets import AGENT, NOTHING, READING


def _connected(fleet: Fleet, target: object) -> bool:
    return fleet.daemon.connected


def _has_a_checkout(fleet: Fleet, agent: Agent) -> bool:
    served = fleet.runs.get(agent.id)
    return fleet.daemon.connected and not (served and served.run.branch and served.run.branch.cleaned_at)


def _has_a_worktree(fleet: Fleet, agent: Agent) -> bool:
    return fleet.daemon.connected and worktree_of(fleet, agent) is not None


REVIEW_CHANGES = Control("review-changes", "Review changes", AGENT, _has_a_checkout)
READ_AGAIN = Control("read-changes", "Refresh", NOTHING, _connected)
MERGE = Control("merge", "Merge", READING, _connected)
CLEAN_UP = Control("clean-up", "Clean up", AGENT, _has_a_worktree, withdrawn="That worktree is gone.")
