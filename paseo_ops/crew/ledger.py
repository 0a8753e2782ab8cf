"""What archived agents have cost. They only ever grow, so they are summed when one is added and not for each page."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from typing import NamedTuple

from paseo_ops.storage.database import Database

MAX_DEPTH = 50
"""The most ancestors to sum along. Anyone can write parent labels, and an endless chain would be quadratic."""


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


class LedgerEntry(NamedTuple):
    parent_id: str | None
    workspace_id: str | None
    cost: float | None


class Ledger:
    def __init__(self, entries: Mapping[str, LedgerEntry]) -> None:
        self.entries = entries
        below: dict[str, list[Spend]] = defaultdict(list)
        crews: dict[str | None, list[Spend]] = defaultdict(list)
        both: dict[tuple[str, str | None], list[Spend]] = defaultdict(list)
        # Sum childless entries by parent and workspace first, since each such group adds to the same totals.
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
        """The cost of these agents' entries, and of the entries below them with no unarchived agent in between."""
        own = _spend([self.entries[key].cost for key in self.entries.keys() & agent_ids])
        return summed([own, *(self._below[key] for key in self._below.keys() & agent_ids)])

    def of_crew(self, workspace_id: str | None, members: Set[str]) -> Spend:
        """The cost of a workspace's entries, their descendants and those below the unarchived `members`, each once."""
        parts = [self._crews.get(workspace_id, Spend())]
        for member in self._below.keys() & members:
            counted = self._both.get((member, workspace_id), Spend())
            parts += [self._below[member], Spend(-counted.agents, -counted.reporting, -counted.dollars)]
        return summed(parts)

    def _ancestors(self, own_id: str | None, parent_id: str | None) -> list[str]:
        """An entry's ancestors, nearest first, up to and including the first that has no entry."""
        path: list[str] = []
        while parent_id and parent_id != own_id and parent_id not in path and len(path) < MAX_DEPTH:
            path.append(parent_id)
            parent_id = entry.parent_id if (entry := self.entries.get(parent_id)) else None
        return path


EMPTY_LEDGER = Ledger({})


KEPT = 100_000


class LedgerStore:
    def __init__(self, database: Database, on_change: Callable[[], None]) -> None:
        self.ledger = EMPTY_LEDGER
        """The ledger of the daemon that was last passed to `open`."""
        self._database = database
        self._on_change = on_change
        self._server_id: str | None = None

    def open(self, server_id: str) -> None:
        if server_id != self._server_id:
            query = "SELECT agent_id, parent_id, workspace_id, cost FROM ledger WHERE server_id = ?"
            rows = self._database.query(query, [server_id])
            # Many entries share a workspace and a parent.
            entries = {
                key: LedgerEntry(_interned(parent), _interned(workspace), cost) for key, parent, workspace, cost in rows
            }
            self.ledger, self._server_id = Ledger(entries), server_id
            self._on_change()

    def update(self, put: Mapping[str, LedgerEntry], drop: Set[str]) -> None:
        if not put and not drop:
            return
        with self._database.writing() as sql:
            rows = [(key, self._server_id, *entry) for key, entry in put.items()]
            sql.executemany("REPLACE INTO ledger VALUES (?, ?, ?, ?, ?)", rows)
            sql.executemany("DELETE FROM ledger WHERE agent_id = ?", [(key,) for key in drop])
            oldest = "DELETE FROM ledger WHERE rowid <= (SELECT max(rowid) FROM ledger) - ? RETURNING agent_id"
            dropped = {*drop, *(key for (key,) in sql.execute(oldest, [KEPT]))}
        self.ledger = Ledger({key: each for key, each in {**self.ledger.entries, **put}.items() if key not in dropped})
        self._on_change()


def _interned(text: str | None) -> str | None:
    return text and sys.intern(text)
