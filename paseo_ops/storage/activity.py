"""The action log: who did what to which target, and how it went."""

import logging
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from paseo_ops.storage.database import Database
from paseo_ops.storage.folder import StorageError

log = logging.getLogger(__name__)

ENTRIES_KEPT = 20_000
MAX_FIELD = 500


class LogEntry(NamedTuple):
    at: float
    who: str
    address: str
    verb: str
    target_id: str
    target: str
    outcome: str
    message: str


class ActivityLog:
    def __init__(self, database: Database, on_change: Callable[[], None], kept: int = ENTRIES_KEPT) -> None:
        self.revision = 0
        self._database = database
        self._on_change = on_change
        self._kept = kept

    def add(self, entry: LogEntry) -> None:
        """Logs an action. It never raises: a full disk is when someone most needs to stop or close an agent."""
        # A process's name or a path need not be valid text, and SQLite takes nothing else.
        fields = [entry.at, *(text[:MAX_FIELD].encode(errors="replace").decode() for text in entry[1:])]
        try:
            with self._database.writing() as sql:
                newest = sql.execute("INSERT INTO activity VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", fields).lastrowid
                sql.execute("DELETE FROM activity WHERE id <= ? - ?", [newest, self._kept])
        except StorageError as error:
            log.error("%s This action is missing from the log: %r", error, fields)
        self.revision += 1
        self._on_change()

    def search(self, text: str, limit: int) -> list[tuple[int, LogEntry]]:
        """The newest entries that hold every word, with their numbers."""
        words = text.casefold().split()
        rows = self._database.query("SELECT * FROM activity ORDER BY id DESC LIMIT ?", [self._kept if words else limit])
        found = (row for row in rows if all(word in " ".join(row[2:]).casefold() for word in words))
        return [(row[0], LogEntry(*row[1:])) for row in islice(found, limit)]
