"""A crash-safe TinyDB file of models, read from memory. TinyDB's own storage writes in place and takes no lock."""

import json
import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from tinydb import TinyDB
from tinydb.storages import Storage
from tinydb.table import Document, Table

from paseo_ops.storage.folder import StorageError, set_aside, write_atomically
from paseo_ops.validation import checked

log = logging.getLogger(__name__)

FORMAT = 3
"""The format of the JSON files and of exports. An older release refuses a newer file, whose fields it would drop."""
Tables = dict[str, dict[str, Any]]
M = TypeVar("M", bound=BaseModel)


class _Unreadable(StorageError):
    """The file is damaged, as opposed to being from a newer release."""


class _StagedStorage(Storage):
    """Holds what TinyDB writes until it is saved, so that several operations become one write."""

    def __init__(self, tables: Tables) -> None:
        self.tables = {**tables}

    def read(self) -> Tables:
        return self.tables

    def write(self, data: Tables) -> None:
        self.tables = data


class _TableByKey(Table):
    document_id_class = str  # type: ignore[assignment]


class _Database(TinyDB):
    table_class = _TableByKey


class DocumentFile(Generic[M]):
    """A damaged or newer file is never overwritten: `damage` says why, and changes are refused until `restore`."""

    def __init__(
        self,
        file: Path,
        model: type[M],
        on_change: Callable[[], None] = lambda: None,
        upgrade: Callable[[Any], Any] = lambda record: record,
    ) -> None:
        """`upgrade` turns a record of an earlier format into one of the present format."""
        self.file = file
        self.items: Mapping[str, M] = {}
        self.damage: str | None = None
        self.write_ban: Callable[[], str | None] = lambda: None
        """Returns why the file must not be written now, or None if it may."""
        self._model = model
        self._upgrade = upgrade
        self._on_change = on_change
        self._copy = file.with_name(f"{file.name}.last-good")
        self._tables: Tables = {file.stem: {}}
        self._lock = threading.RLock()
        if file.exists() or self._copy.exists():
            try:
                self._tables, self.items = self._load(file)
            except StorageError as error:
                self.damage = str(error)
                if isinstance(error, _Unreadable) and self.last_good_count() is None:
                    self.damage += f" Mend it, or move it and {self._copy.name} away to start afresh; then restart."
                elif isinstance(error, _Unreadable):
                    self.damage += f" Any page offers to restore its copy, {self._copy.name}."

    @contextmanager
    def editing(self) -> Iterator[dict[str, M]]:
        """Yields the items to change. When the block ends they are on disk, or it raises and nothing has changed."""
        with self._lock:
            if self.damage:
                raise StorageError(self.damage)
            items = {**self.items}
            yield items
            changed = {
                key: item for key, item in items.items() if (old := self.items.get(key)) is not item and old != item
            }
            stale = [key for key in self.items if key in changed or key not in items]
            if changed or stale:
                self._save(changed, stale)
                self.items = items
                self._on_change()

    def last_good_count(self) -> int | None:
        """How many items `restore` would bring back, or None if there is no readable copy."""
        try:
            return len(self._load(self._copy)[1])
        except StorageError:
            return None

    def read_last_good(self) -> None:
        """Takes the copy's items and leaves the damaged file as it is, for a command that only reads."""
        self.items, self.damage = self._load(self._copy)[1], None

    def restore(self) -> Path | None:
        """Goes back to the last good copy, and returns where the file that could not be read is kept, if any."""
        with self._lock:
            tables, items = self._load(self._copy)
            kept = set_aside(self.file) if self.file.exists() else None
            write_atomically(self.file, self._copy.read_bytes())
            self._tables, self.items, self.damage = tables, items, None
        self._on_change()
        return kept

    def _load(self, file: Path) -> tuple[Tables, dict[str, M]]:
        try:
            tables, items = json.loads(file.read_bytes()), {}
            version = tables["meta"]["1"]["format"]
            if version > FORMAT:
                raise StorageError(f"{file} is in format {version}, from a newer paseo-ops. Upgrade to open it.")
            if version < FORMAT:
                records = {key: self._upgrade(record) for key, record in tables[self.file.stem].items()}
                tables[self.file.stem] = records
            for key, record in tables[self.file.stem].items():
                items[key] = self._model.model_validate(record)
            return tables, items
        except OSError as error:
            cause = str(error.strerror)
        except ValidationError as error:
            cause = f"the record {key} has a bad {'.'.join(map(str, error.errors()[0]['loc'])) or 'shape'}"
        except (ValueError, RecursionError) as error:
            cause = f"it is not valid JSON ({error})"
        except (KeyError, TypeError, AttributeError):
            cause = "it is not a paseo-ops file"
        raise _Unreadable(f"{file} cannot be read: {cause}. It has been left as it is.")

    def _save(self, changed: Mapping[str, M], stale: list[str]) -> None:
        if ban := self.write_ban():
            raise StorageError(ban)
        records = {key: item.model_dump(mode="json") for key, item in changed.items()}
        for record in records.values():
            checked(self._model, record)  # A record that cannot be read back would spoil both the file and its copy.
        database = _Database(self._tables, storage=_StagedStorage)
        table: Any = database.table(self.file.stem, cache_size=0)  # TinyDB's annotations allow only integer ids.
        table.remove(doc_ids=stale)
        table.insert_multiple(Document(record, key) for key, record in records.items())  # type: ignore[arg-type]
        tables = (database.storage.read() or {}) | {"meta": {"1": {"format": FORMAT}}}
        data = json.dumps(tables).encode()
        self._keep_earlier_format()
        write_atomically(self.file, data)
        self._tables = tables
        try:
            write_atomically(self._copy, data)
        except StorageError:
            log.warning("The change is saved, but %s could not be brought up to date.", self._copy)

    def _keep_earlier_format(self) -> None:
        """Copies a file that is about to be upgraded, so that its release can open it again."""
        if "meta" in self._tables and (version := self._tables["meta"]["1"]["format"]) < FORMAT and self.file.exists():
            write_atomically(self.file.with_name(f"{self.file.name}.format-{version}"), self.file.read_bytes())
