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


def summed(parts: Iterable[Spend]) -> Spend:
    return Spend(*map(sum, zip(*parts, strict=True)))


def _spend(costs: list[float | None]) -> Spend:
    known = [cost for cost in costs if cost is not None]
    return Spend(len(costs), len(known), sum(known))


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
        # Most have no archived child, and those with one parent and workspace count towards the same sums.
        parents = {entry.parent_id for entry in entries.values()}
        alike: dict[tuple[str | None, str | None, str | None], list[float | None]] = defaultdict(list)
        for agent_id, entry in entries.items():
            alike[agent_id if agent_id in parents else None, entry.parent_id, entry.workspace_id].append(entry.cost)
        for (own_id, parent_id, home), costs in alike.items():
            spend, above = _spend(costs), self._ancestors(own_id, parent_id)
            workspaces = {None, home, *(entries[each].workspace_id for each in above if each in entries)}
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
        own = _spend([self.entries[key].cost for key in self.entries.keys() & agent_ids])
        return summed([own, *(self._below[key] for key in self._below.keys() & agent_ids)])

    def of_crew(self, workspace_id: str | None, members: Set[str]) -> Spend:
        """The workspace's entries with their descendants, and those under `members`, which have no entry. Each once."""
        parts = [self._crews.get(workspace_id, Spend())]
        for member in self._below.keys() & members:
            counted = self._both.get((member, workspace_id), Spend())
            parts += [self._below[member], Spend(-counted.agents, -counted.reporting, -counted.dollars)]
        return summed(parts)

    def _ancestors(self, own_id: str | None, parent_id: str | None) -> list[str]:
        """Nearest first, up to and including the first that has no entry."""
        path: list[str] = []
        while parent_id and parent_id != own_id and parent_id not in path and len(path) < MAX_DEPTH:
            path.append(parent_id)
            parent_id = entry.parent_id if (entry := self.entries.get(parent_id)) else None
        return path


EMPTY_LEDGER = Ledger({})
