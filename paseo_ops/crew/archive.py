"""What archiving an agent does to its descendants, by the daemon's own rule."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from paseo_ops.crew.tree import AgentTree
from paseo_ops.daemon.agent import Agent

OPEN_TAB = "paseo.open-agent-tab."


@dataclass(frozen=True)
class ArchivePreview:
    archived: tuple[Agent, ...]
    detached: tuple[Agent, ...]

    def covers(self, other: "ArchivePreview") -> bool:
        """Whether someone who agreed to this also agreed to `other`: the same agents, and none newly at work."""
        working = {agent.id for agent in self.archived if agent.at_work}
        return self._ids() == other._ids() and all(agent.id in working for agent in other.archived if agent.at_work)

    def _ids(self) -> tuple[set[str], set[str]]:
        return {agent.id for agent in self.archived}, {agent.id for agent in self.detached}


def preview_archive(target: Agent, agents: Iterable[Agent]) -> ArchivePreview:
    children = defaultdict(list)
    for agent in agents:
        if not agent.archived_at and agent.id != target.id:
            children[agent.parent_id].append(agent)
    archived, detached = [target], list[Agent]()
    for parent in archived:  # Grows as it is read.
        for child in children[parent.id]:
            (detached if _survives(child, parent) else archived).append(child)
    return ArchivePreview(tuple(archived), tuple(detached))


class BulkArchivePreview(NamedTuple):
    whole: ArchivePreview
    parts: list[ArchivePreview]
    """One preview for each target, ancestors first: archiving a child would change its parent's preview."""


def preview_together(targets: Iterable[Agent], tree: AgentTree) -> BulkArchivePreview:
    by_depth = sorted(targets, key=lambda target: len(tree.with_ancestors([target.id])))
    parts = [preview_archive(target, tree.agents.values()) for target in by_depth]
    archived = {agent.id: agent for part in parts for agent in part.archived}
    detached = {agent.id: agent for part in parts for agent in part.detached if agent.id not in archived}
    return BulkArchivePreview(ArchivePreview(tuple(archived.values()), tuple(detached.values())), parts)


def _survives(child: Agent, parent: Agent) -> bool:
    elsewhere = bool(child.workspace_id and parent.workspace_id) and child.workspace_id != parent.workspace_id
    return elsewhere or any(key.startswith(OPEN_TAB) and value == "true" for key, value in child.labels.items())
