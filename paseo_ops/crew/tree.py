"""The tree of parent and child agents, and what archiving one does to its descendants.

Anyone can write parent labels, so nothing here trusts them or recurses.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from paseo_ops.daemon.agent import Agent

OPEN_TAB = "paseo.open-agent-tab."


@dataclass(frozen=True)
class TreePosition:
    """An agent's place in a drawn tree."""

    id: str
    depth: int
    last: bool
    """Whether it is the last of its siblings."""


class AgentTree:
    """Agents as trees. An agent whose parent is missing is a root, and so is the oldest member of a cycle."""

    def __init__(
        self,
        agents: Mapping[str, Agent],
        order: Callable[[Agent], Any] = lambda agent: agent.id,
        earlier: "AgentTree | None" = None,
    ) -> None:
        """If `earlier` has the same agents and parents, its structure is reused."""
        self.agents = agents
        self._order = order
        self._in_order: dict[str | None, list[str]] = {}
        self.parent: dict[str, str]
        self._children: dict[str | None, list[str]]
        if earlier and earlier._has_shape_of(agents):
            self.parent, self._children = earlier.parent, earlier._children
            return
        self.parent = {key: parent for key, agent in agents.items() if (parent := agent.parent_id) and parent in agents}
        self._cut_cycles()
        self._children = defaultdict(list)
        for agent_id in agents:
            self._children[self.parent.get(agent_id)].append(agent_id)

    def children(self, agent_id: str | None) -> list[str]:
        """An agent's children in sort order, or the roots for None."""
        if (found := self._in_order.get(agent_id)) is None:
            found = self._in_order[agent_id] = self.in_order(self._children.get(agent_id, ()))
        return found

    def has_children(self, agent_id: str) -> bool:
        return agent_id in self._children

    def in_order(self, agent_ids: Iterable[str]) -> list[str]:
        return sorted(agent_ids, key=lambda agent_id: self._order(self.agents[agent_id]))

    def with_descendants(self, agent_ids: Iterable[str]) -> set[str]:
        found: set[str] = set()
        todo = list(agent_ids)
        while todo:
            if (agent_id := todo.pop()) not in found:
                found.add(agent_id)
                todo += self._children.get(agent_id, ())
        return found

    def with_ancestors(self, agent_ids: Iterable[str]) -> set[str]:
        found: set[str] = set()
        current: str | None
        for current in agent_ids:
            while current is not None and current not in found:
                found.add(current)
                current = self.parent.get(current)
        return found

    def crew(self, workspace_id: str | None) -> set[str]:
        """A workspace's agents and their descendants, wherever those run. For None, everyone."""
        if workspace_id is None:
            return set(self.agents)
        return self.with_descendants(agent.id for agent in self.agents.values() if agent.workspace_id == workspace_id)

    def lowest_below(self, values: Mapping[str, int]) -> dict[str, int]:
        """For these agents and their ancestors, the lowest value among each one's own and its descendants'."""
        lowest: dict[str, int] = {}
        current: str | None
        for current in sorted(values, key=values.__getitem__):
            value = values[current]
            while current is not None and current not in lowest:
                lowest[current] = value
                current = self.parent.get(current)
        return lowest

    def walk(
        self, shown: Container[str], before: Callable[[str], Any] | None = None, roots: Iterable[str] | None = None
    ) -> Iterator[TreePosition]:
        """Depth first over `shown`, which must hold the ancestors of all its members. `before` reorders siblings.

        With `roots`, it covers only their trees.
        """

        def places(siblings: list[str], depth: int) -> list[TreePosition]:
            ids = [each for each in siblings if each in shown]
            if before:
                ids.sort(key=before)
            return [TreePosition(each, depth, each == ids[-1]) for each in reversed(ids)]

        stack = places(self.children(None) if roots is None else self.in_order(roots), 0)
        while stack:
            yield (place := stack.pop())
            stack += places(self.children(place.id), place.depth + 1)

    def _has_shape_of(self, agents: Mapping[str, Agent]) -> bool:
        own = self.agents
        changed = [agent for key, agent in agents.items() if own.get(key) is not agent]
        return len(own) == len(agents) and all(
            agent.id in own and own[agent.id].parent_id == agent.parent_id for agent in changed
        )

    def _cut_cycles(self) -> None:
        settled: set[str] = set()
        for current in list(self.parent):
            path: dict[str, int] = {}
            while current in self.parent and current not in settled and current not in path:
                path[current] = len(path)
                current = self.parent[current]
            if current in path:
                cycle = list(path)[path[current] :]
                del self.parent[min(cycle, key=lambda agent_id: (self.agents[agent_id].created_at, agent_id))]
            settled.update(path)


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
    """Who is archived with the target, and who is detached, by the daemon's own rule."""
    children = defaultdict(list)
    for agent in agents:
        if not agent.archived_at and agent.id != target.id:
            children[agent.parent_id].append(agent)
    archived, detached = [target], list[Agent]()
    for parent in archived:  # The loop appends to the list that it iterates over.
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
