"""The SQLite file, for what only grows or is only remembered."""

import logging
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from paseo_ops.storage.folder import StorageError, move, set_aside
from paseo_ops.storage.text_index import indexed_text

log = logging.getLogger(__name__)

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
    """
    ALTER TABLE turn_texts ADD COLUMN prompt DEFAULT '';
    CREATE VIRTUAL TABLE turn_index USING fts5(
        text, content = '', columnsize = 0, tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M* Co'"
    );
    INSERT INTO turn_index (rowid, text) SELECT id, indexed_text(prompt, error, last_message, messages) FROM turn_texts;
    ALTER TABLE turns ADD COLUMN last_command_failed DEFAULT FALSE;
    CREATE TEMP TABLE restarts AS
        SELECT agent_id, sum(cost_before) AS earlier FROM turns WHERE cost < cost_before GROUP BY agent_id;
    UPDATE bookmarks SET bookmark = json_set(bookmark, '$.earlier_cost', earlier)
        FROM restarts WHERE restarts.agent_id = bookmarks.agent_id;
    UPDATE ledger SET cost = cost + earlier FROM restarts WHERE restarts.agent_id = ledger.agent_id;
    DROP TABLE restarts;
    UPDATE turns SET cost_before = 0 WHERE cost < cost_before;
    ALTER TABLE turns ADD COLUMN spent;
    UPDATE turns SET spent = cost - cost_before;
    DELETE FROM marks WHERE kind = 'unclaimed';
    """,
)
"""Each migration takes the file to the next format, starting from an empty file. A released one never changes."""
FORMAT = len(MIGRATIONS)
ROOM_IN_MEMORY = 32 << 20
"""Bytes by which a copy in memory may grow. It is then full, as a disk would be."""
COPY_SECONDS = 24 * 3_600
"""How often the last good copy is renewed."""

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CANNOT_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


class Database:
    """history.sqlite. If damaged, its newest good copy is used. On a full or read-only disk, a copy in memory is."""

    def __init__(self, folder: Path, read_only: bool = False) -> None:
        """`read_only` is for a command that does not hold the folder. It neither upgrades nor replaces the file."""
        self.file = folder / "history.sqlite"
        self._last_good = folder / "history.sqlite.last-good"
        self._unsaved: str | None = None
        self._loss = ""
        self._lock = threading.Lock()
        try:
            self._connection = self._open(read_only)
        except (OSError, sqlite3.Error) as error:
            raise StorageError(f"{self.file} cannot be opened: {error}. It has been left as it is.") from None
        self.problem: str | None = self._unsaved
        """Why the latest write did not reach the disk, until one does."""
        self._losses: dict[str, str] = dict(self.query("SELECT key, value FROM marks WHERE kind = 'loss'"))

    @property
    def loss(self) -> str:
        """A notice of what was lost to damage. It shows for as long as the damaged file is in the folder."""
        return self._loss or " ".join(text for name, text in self._losses.items() if self.file.with_name(name).exists())

    def renew_last_good(self) -> None:
        """Copies the file once a day, if the disk has room to spare. Writes go on meanwhile."""
        with suppress(FileNotFoundError):
            if time.time() - self._last_good.stat().st_mtime < COPY_SECONDS:
                return
        try:
            if not self._unsaved and shutil.disk_usage(self.file.parent).free > 2 * self.file.stat().st_size:
                _copy(self.file, self._last_good)
        except (OSError, sqlite3.Error) as error:
            log.warning("%s could not be brought up to date: %s.", self._last_good, error)

    def _open(self, read_only: bool) -> sqlite3.Connection:
        copies = [self._last_good, *map(self._before_upgrade, range(FORMAT - 1, 0, -1))]
        present = [each for each in (self.file, *copies) if each.exists()]
        damage = _damage(self.file) if present else None
        source = next((each for each in present if not (damage if each == self.file else _damage(each))), None)
        if damage:
            loss = _loss_in_words(self.file, damage, source)
            self._loss = f"{loss} A server sets the bad file aside when it next starts."
        if read_only and source:
            if _format_of(connection := _connect_read_only(source)) == FORMAT:
                return connection
            connection.close()
        elif not read_only:
            try:
                return self._replaced(source, loss) if damage else self._on_disk()
            except (OSError, StorageError, sqlite3.OperationalError) as error:
                if isinstance(error, sqlite3.Error) and error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE:
                    raise
                self._unsaved = (
                    f"Could not write to {self.file}: {getattr(error, 'strerror', error)}. What happens now is kept "
                    "only until paseo-ops stops. Check the disk's free space and permissions, then restart it."
                )
        return _in_memory(source)

    def _on_disk(self) -> sqlite3.Connection:
        with ExitStack() as on_failure:
            if not self.file.exists():
                self.file.touch(0o600)  # SQLite gives its side files the same mode.
                on_failure.callback(self.file.unlink)  # An empty file would pass for a damaged one.
            connection = on_failure.enter_context(closing(sqlite3.connect(self.file, check_same_thread=False)))
            if 0 < (version := _format_of(connection)) < FORMAT:
                _copy(self.file, self._before_upgrade(version))
            connection.execute("PRAGMA journal_mode = WAL")
            _prepare(connection)
            on_failure.pop_all()
        return connection

    def _replaced(self, source: Path | None, loss: str) -> sqlite3.Connection:
        self.file.touch(0o600)  # If the file is gone, make one: deleting its set-aside copy ends the notice.
        kept = set_aside(self.file)
        for side in ("-wal", "-shm"):  # SQLite would apply the old log to the new file.
            with suppress(FileNotFoundError):
                move(Path(f"{self.file}{side}"), Path(f"{kept}{side}"))
        if source:
            _copy(source, self.file)
        notice = f"{loss} The bad file is kept as {kept.name}. Delete or move it to end this notice."
        log.error(notice)
        with (connection := self._on_disk()):
            connection.execute("REPLACE INTO marks VALUES ('loss', ?, ?)", [kept.name, notice])
        self._loss = ""
        return connection

    def _before_upgrade(self, version: int) -> Path:
        return self.file.with_name(f"{self.file.name}.format-{version}")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        try:
            with self._lock, closing(self._connection.execute(sql, parameters)) as cursor:
                return cursor.fetchall()
        except sqlite3.Error as error:
            raise StorageError(f"Could not read {self.file}: {error}. {_remedy(error)}") from None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connection:
                yield self._connection
        except sqlite3.Error as error:
            refused = f"Could not write to {self.file}: {error}. {_remedy(error)}"
            self.problem = self._unsaved or refused
            raise StorageError(self.problem) from None
        self.problem = self._unsaved


def _remedy(error: sqlite3.Error) -> str:
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
        return "Restart paseo-ops, which then goes back to the file's last good copy."
    return "Check the disk's free space and permissions."


def _connect_read_only(file: Path) -> sqlite3.Connection:
    # Only `immutable` makes no side files. Those of a running or crashed server hold changes, and are already there.
    sides = (Path(f"{file}{side}") for side in ("-wal", "-shm"))
    how = "mode=ro" if any(side.exists() and side.stat().st_size for side in sides) else "immutable=1"
    return sqlite3.connect(f"{file.absolute().as_uri()}?{how}", uri=True, check_same_thread=False)


def _format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _prepare(connection: sqlite3.Connection) -> None:
    """Registers the SQL functions that statements use, and migrates to the present format."""
    connection.create_function("indexed_text", 4, indexed_text)
    if steps := "".join(MIGRATIONS[_format_of(connection) :]):
        connection.executescript(f"BEGIN; {steps} PRAGMA user_version = {FORMAT}; COMMIT;")


def _in_memory(source: Path | None) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", check_same_thread=False)
    if source:
        with closing(_connect_read_only(source)) as stored:
            stored.backup(copy)
    _prepare(copy)
    [(pages,)] = copy.execute("PRAGMA page_count")
    [(page_size,)] = copy.execute("PRAGMA page_size")
    copy.execute(f"PRAGMA max_page_count = {pages + ROOM_IN_MEMORY // page_size}")
    return copy


def _copy(source: Path, target: Path) -> None:
    """Copies a database atomically. VACUUM reads every row, so a damaged source fails and replaces nothing."""
    partial = target.with_name(f"{target.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(0o600)
        with closing(sqlite3.connect(source)) as connection:
            connection.execute("VACUUM INTO ?", [str(partial)])
        move(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def _damage(file: Path) -> str | None:
    """Why the file is unusable, if it is. One from a newer release is not damaged, and raises StorageError."""
    if not (file.exists() and file.stat().st_size):
        return "it is empty" if file.exists() else "it has gone"
    try:
        with closing(_connect_read_only(file)) as connection:
            if (version := _format_of(connection)) > FORMAT:
                raise StorageError(f"{file} is in format {version}, from a newer paseo-ops. Upgrade to open it.")
            if not version:
                return "it holds no history"
            # Table by table, since a check of the whole file also indexes every text again, from SQLite 3.44 on.
            tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage").fetchall()
            checks = (connection.execute("SELECT * FROM pragma_quick_check(?)", table).fetchone() for table in tables)
            return None if all(verdict == ("ok",) for verdict in checks) else "it is damaged"
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in _DAMAGED:
            raise
        return "it is damaged"


def _loss_in_words(file: Path, damage: str, copy: Path | None) -> str:
    missing = "turns, status cards, memory history and the action log"
    if not copy:
        return f"{file} could not be read: {damage}. It has no good copy, so earlier {missing} are missing."
    made = datetime.fromtimestamp(copy.stat().st_mtime, UTC).astimezone()
    return (
        f"{file} could not be read: {damage}. Its copy {copy.name} is used, so the {missing} that it "
        f"gained after {made:%Y-%m-%d %H:%M %Z} are missing."
    )
