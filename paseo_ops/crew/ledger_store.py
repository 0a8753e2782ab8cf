"""The ledger's entries in SQLite. The daemon forgets an agent's cost when it archives it."""

import sys
from collections.abc import Callable, Mapping, Set

from paseo_ops.crew.ledger import EMPTY_LEDGER, Entry, Ledger
from paseo_ops.storage.database import Database

KEPT = 100_000


class LedgerStore:
    def __init__(self, database: Database, on_change: Callable[[], None]) -> None:
        self.ledger = EMPTY_LEDGER
        """Of the daemon that `open` last named."""
        self._database = database
        self._on_change = on_change
        self._server_id: str | None = None

    def open(self, server_id: str) -> None:
        if server_id != self._server_id:
            query = "SELECT agent_id, parent_id, workspace_id, cost FROM ledger WHERE server_id = ?"
            rows = self._database.query(query, [server_id])
            # Many entries share a workspace and a parent.
            entries = {key: Entry(_shared(parent), _shared(workspace), cost) for key, parent, workspace, cost in rows}
            self.ledger, self._server_id = Ledger(entries), server_id
            self._on_change()

    def update(self, put: Mapping[str, Entry], drop: Set[str]) -> None:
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


def _shared(text: str | None) -> str | None:
    return text and sys.intern(text)
