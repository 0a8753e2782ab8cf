"""What archived agents have cost. They only ever grow, so they are summed when one is added and not for each page."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

MAX_DEPTH = 50
"""Parent labels are anyone's to write, and summing along an endless chain would be quadratic."""


class Spend(NamedTuple):
    agents: int = 0
    reporting: int = 0
    dollars: float = 0.0
    memory: int = 0

    @classmethod
    def of_one(cls, cost: float | None, memory: int = 0) -> "Spend":
        return cls(1, cost is not None, cost or 0.0, memory)


def summed(parts: Iterable[Spend]) -> Spend:
    return Spend(*map(sum, zip(*parts, strict=True)))


class Entry(NamedTuple):
    parent_id: str | None
    workspace_id: str | None
    cost: float | None


class Ledger:
    def __init__(self, entries: Mapping[str, Entry]) -> None:
        self.entries = entries
        below: dict[str, list[Spend]] = defaultdict(list)
        crews: dict[str | None, list[Spend]] = defaultdict(list)
        both: dict[tuple[str, str | None], list[Spend]] = defaultdict(list)
        for agent_id, entry in entries.items():
            spend, above = Spend.of_one(entry.cost), self._ancestors(agent_id)
            workspaces = {None, entry.workspace_id, *(entries[each].workspace_id for each in above if each in entries)}
            for ancestor in above:
                below[ancestor].append(spend)
            for workspace_id in workspaces:
                crews[workspace_id].append(spend)
                if above and above[-1] not in entries:
                    both[above[-1], workspace_id].append(spend)
        self._below = {key: summed(parts) for key, parts in below.items()}
        self._crews = {key: summed(parts) for key, parts in crews.items()}
        self._both = {key: summed(parts) for key, parts in both.items()}

    def under(self, agent_ids: Set[str]) -> Spend:
        """Their own entries, and the entries that descend from them through entries alone."""
        own = (Spend.of_one(self.entries[key].cost) for key in self.entries.keys() & agent_ids)
        return summed([*own, *(self._below[key] for key in self._below.keys() & agent_ids)])

    def of_crew(self, workspace_id: str | None, members: Set[str]) -> Spend:
        """The workspace's entries with their descendants, and those under `members`, which have no entry. Each once."""
        parts = [self._crews.get(workspace_id, Spend())]
        for member in self._below.keys() & members:
            counted = self._both.get((member, workspace_id), Spend())
            parts += [self._below[member], Spend(-counted.agents, -counted.reporting, -counted.dollars)]
        return summed(parts)

    def _ancestors(self, agent_id: str) -> list[str]:
        """Nearest first, up to and including the first that has no entry."""
        path = [agent_id]
        while (entry := self.entries.get(path[-1])) and entry.parent_id and len(path) <= MAX_DEPTH:
            if entry.parent_id in path:
                break
            path.append(entry.parent_id)
        return path[1:]


EMPTY_LEDGER = Ledger({})
