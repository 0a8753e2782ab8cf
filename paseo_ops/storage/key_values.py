"""A key-value store, read from memory and kept in SQLite's `marks` table, with one `kind` for each store."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from paseo_ops.storage.database import Database
from paseo_ops.storage.folder import StorageError

log = logging.getLogger(__name__)

V = TypeVar("V")


class KeyValueStore(Generic[V]):
    def __init__(self, database: Database, kind: str, value: type[V], on_change: Callable[[], None] = lambda: None):
        self._database = database
        self._kind = kind
        self._json = TypeAdapter(value)
        self._on_change = on_change
        self._lock = threading.Lock()
        self.items: Mapping[str, V] = dict(self._read())
        self._saved: Mapping[str, V] = self.items

    def update(self, put: Mapping[str, V], drop: Iterable[str] = (), even_unsaved: bool = False) -> None:
        """Puts and drops keys. If the write fails, it raises and nothing has changed.

        With `even_unsaved` the change then holds in memory, and the next update that can saves it, even an empty one.
        """
        dropped = set(drop)
        if not put and not dropped and self.items is self._saved:
            return
        with self._lock:
            items = {key: value for key, value in {**self.items, **put}.items() if key not in dropped}
            try:
                self._save(items)
            except StorageError:
                if not even_unsaved:
                    raise
            self.items = items
        if put or dropped:
            self._on_change()

    def _save(self, items: Mapping[str, V]) -> None:
        changed = ((key, value) for key, value in items.items() if value is not self._saved.get(key))
        rows = [(self._kind, key, self._json.dump_json(value).decode()) for key, value in changed]
        gone = [(self._kind, key) for key in self._saved.keys() - items.keys()]
        with self._database.writing() as sql:
            sql.executemany("REPLACE INTO marks VALUES (?, ?, ?)", rows)
            sql.executemany("DELETE FROM marks WHERE kind = ? AND key = ?", gone)
        self._saved = items

    def _read(self) -> Iterator[tuple[str, V]]:
        for key, text in self._database.query("SELECT key, value FROM marks WHERE kind = ?", [self._kind]):
            try:
                yield key, self._json.validate_json(text)
            except ValidationError:
                log.warning("The %s entry of %s cannot be read. It was skipped.", self._kind, key)
