"""The SQLite file, for what only grows or is only remembered."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from paseo_ops.storage.folder import StorageError

MIGRATIONS = (
    """
    CREATE TABLE activity (id INTEGER PRIMARY KEY, at, who, address, verb, target_id, target, outcome, message);
    CREATE TABLE memory (step, bucket, at, interval, total, figures, PRIMARY KEY (step, bucket));
    CREATE TABLE cards (run_id, position, card, PRIMARY KEY (run_id, position));
    CREATE TABLE marks (kind, key, value, PRIMARY KEY (kind, key));
    """,
    """
    CREATE TABLE turns (
        id INTEGER PRIMARY KEY AUTOINCREMENT, agent_id, server_id, started_at, ended_at, outcome, cause, resets_at,
        cost, cost_before, requests, waited, watched, prompted,
        agent_name, parent_id, provider, model, workspace_id, workspace, project
    );
    CREATE INDEX turns_by_agent ON turns (agent_id);
    CREATE INDEX turns_by_end ON turns (ended_at);
    CREATE TABLE turn_texts (id INTEGER PRIMARY KEY, error, last_message, messages);
    CREATE TABLE bookmarks (agent_id PRIMARY KEY, server_id, shelved, bookmark);
    ALTER TABLE memory ADD COLUMN peaks DEFAULT '[]';
    CREATE TABLE ledger (agent_id PRIMARY KEY, server_id, parent_id, workspace_id, cost);
    CREATE TABLE agent_memory (
        step, bucket, agent_id, size, resident, PRIMARY KEY (step, bucket, agent_id)
    ) WITHOUT ROWID;
    """,
)
"""Each takes the file from one format to the next, starting from an empty one. A released one never changes."""
FORMAT = len(MIGRATIONS)
ROOM_IN_MEMORY = 32 << 20
"""Bytes by which a copy in memory may grow. It is then full, as a disk would be."""

_CANNOT_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


class Database:
    """On a disk that is full or read-only when it opens, it works on a copy in memory."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / "history.sqlite"
        self._unsaved: str | None = None
        self._lock = threading.Lock()
        try:
            self._connection = self._open()
        except (OSError, sqlite3.Error) as error:
            raise StorageError(
                f"{self.file} cannot be opened: {error}. It has been left as it is. If it is damaged, move it away: "
                "todos and settings are not in it."
            ) from None
        self.problem: str | None = self._unsaved
        """Why the latest write did not reach the disk, until one does."""

    def _open(self) -> sqlite3.Connection:
        try:
            self.file.touch(0o600)  # SQLite gives its side files the same mode.
            return self._migrated(sqlite3.connect(self.file, check_same_thread=False))
        except (OSError, sqlite3.OperationalError) as error:
            if isinstance(error, sqlite3.Error) and error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE:
                raise
            self._unsaved = (
                f"Could not write to {self.file}: {getattr(error, 'strerror', error)}. What happens now is kept only "
                "until paseo-ops stops. Check the disk's free space and permissions, then restart it."
            )
        copy = sqlite3.connect(":memory:", check_same_thread=False)
        if self.file.exists():
            # Any other way of opening makes side files. A log that a crash left holds changes, and already has them.
            log = self.file.with_name(f"{self.file.name}-wal")
            how = "mode=ro" if log.exists() and log.stat().st_size else "immutable=1"
            with closing(sqlite3.connect(f"{self.file.absolute().as_uri()}?{how}", uri=True)) as stored:
                stored.backup(copy)
        [(pages,)] = self._migrated(copy).execute("PRAGMA page_count")
        [(page_size,)] = copy.execute("PRAGMA page_size")
        copy.execute(f"PRAGMA max_page_count = {pages + ROOM_IN_MEMORY // page_size}")
        return copy

    def _migrated(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        with ExitStack() as on_failure:
            on_failure.callback(connection.close)
            [(version,)] = connection.execute("PRAGMA user_version")
            if version > FORMAT:
                raise StorageError(f"{self.file} is in format {version}, from a newer paseo-ops. Upgrade to open it.")
            if version < FORMAT:
                steps = "".join(MIGRATIONS[version:])
                connection.executescript(
                    f"PRAGMA journal_mode = WAL; BEGIN; {steps} PRAGMA user_version = {FORMAT}; COMMIT;"
                )
            on_failure.pop_all()
        return connection

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        try:
            with self._lock, closing(self._connection.execute(sql, parameters)) as cursor:
                return cursor.fetchall()
        except sqlite3.Error as error:
            raise StorageError(f"Could not read {self.file}: {error}.") from None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connection:
                yield self._connection
        except sqlite3.Error as error:
            refused = f"Could not write to {self.file}: {error}. Check the disk's free space and permissions."
            self.problem = self._unsaved or refused
            raise StorageError(self.problem) from None
        self.problem = self._unsaved
