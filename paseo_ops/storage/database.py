"""The SQLite file, for what only grows or is only remembered."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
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
        cost, cost_before, requests, waited, agent_name, provider, model, workspace_id, workspace
    );
    CREATE INDEX turns_by_agent ON turns (agent_id);
    CREATE INDEX turns_by_end ON turns (ended_at);
    CREATE TABLE turn_texts (id INTEGER PRIMARY KEY, error, last_message, messages);
    """,
)
"""Each takes the file from one format to the next, starting from an empty one. A released one never changes."""
FORMAT = len(MIGRATIONS)


class Database:
    def __init__(self, folder: Path) -> None:
        self.file = folder / "history.sqlite"
        self.problem: str | None = None
        """Why the latest write failed, until one succeeds."""
        self._lock = threading.Lock()
        try:
            self.file.touch(0o600)  # SQLite gives its side files the same mode.
            self._connection = sqlite3.connect(self.file, check_same_thread=False)
            [(version,)] = self._connection.execute("PRAGMA user_version")
            if version < FORMAT:
                steps = "".join(MIGRATIONS[version:])
                self._connection.executescript(
                    f"PRAGMA journal_mode = WAL; BEGIN; {steps} PRAGMA user_version = {FORMAT}; COMMIT;"
                )
        except (OSError, sqlite3.Error) as error:
            raise StorageError(
                f"{self.file} cannot be opened: {error}. It has been left as it is. If it is damaged, move it away: "
                "todos and settings are not in it."
            ) from None
        if version > FORMAT:
            self._connection.close()
            raise StorageError(f"{self.file} is in format {version}, from a newer paseo-ops. Upgrade to open it.")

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
            self.problem = f"Could not write to {self.file}: {error}. Check the disk's free space and permissions."
            raise StorageError(self.problem) from None
        self.problem = None
