"""The journal: one row for each finished turn."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from paseo_ops.storage.database import Database
from paseo_ops.turns.model import Cause, Outcome, Turn


class Figures(NamedTuple):
    """A `Turn` without its texts and in plain values, for reading in bulk. Times are seconds since the epoch."""

    id: int
    agent_id: str
    server_id: str
    started_at: float
    ended_at: float
    outcome: str
    cause: str | None
    resets_at: float | None
    cost: float | None
    cost_before: float | None
    requests: int
    waited: float
    agent_name: str
    provider: str
    model: str
    workspace_id: str
    workspace: str


_FIGURES = ", ".join(Figures._fields)
_WHOLE = f"SELECT {_FIGURES}, error, last_message FROM turns JOIN turn_texts USING (id)"


class Journal:
    def __init__(self, database: Database, on_change: Callable[[], None] = lambda: None) -> None:
        self._database = database
        self._on_change = on_change
        self._lock = threading.Lock()
        newest = self._select("WHERE id IN (SELECT max(id) FROM turns GROUP BY agent_id)")
        self.latest: Mapping[str, Turn] = {turn.agent_id: turn for turn in newest}
        """By agent."""

    def add(self, turns: Sequence[Turn]) -> list[Turn]:
        """Oldest first, in one write. Returns them with their ids."""
        added = []
        with self._lock:
            with self._database.writing() as sql:
                for turn in turns:
                    figures = [_plain(getattr(turn, name)) for name in Figures._fields[1:]]
                    row = sql.execute(f"INSERT INTO turns ({_FIGURES}) VALUES (NULL{', ?' * len(figures)})", figures)
                    texts = [row.lastrowid, turn.error, turn.last_message]
                    sql.execute("INSERT INTO turn_texts (id, error, last_message) VALUES (?, ?, ?)", texts)
                    added.append(replace(turn, id=row.lastrowid or 0))
            self.latest = {**self.latest, **{turn.agent_id: turn for turn in added}}
        self._on_change()
        return added

    def of_agent(self, agent_id: str, limit: int, before: int | None = None) -> list[Turn]:
        """Newest first. For the next page, `before` is the id of the last turn of this one."""
        return self._select(
            "WHERE agent_id = ?1 AND id < ifnull(?2, id + 1) ORDER BY id DESC LIMIT ?3", agent_id, before, limit
        )

    def between(self, start: datetime, end: datetime) -> list[Figures]:
        """The turns that ended from `start` until before `end`, oldest first."""
        query = f"SELECT {_FIGURES} FROM turns WHERE ended_at >= ? AND ended_at < ? ORDER BY ended_at, id"
        return list(map(Figures._make, self._database.query(query, [start.timestamp(), end.timestamp()])))

    def _select(self, clauses: str, *parameters: Any) -> list[Turn]:
        return [_turn(row) for row in self._database.query(f"{_WHOLE} {clauses}", parameters)]


def _plain(value: Any) -> Any:
    return value.timestamp() if isinstance(value, datetime) else value


def _turn(row: Sequence[Any]) -> Turn:
    fields = dict(zip((*Figures._fields, "error", "last_message"), row, strict=True))
    for name in ("started_at", "ended_at", "resets_at"):
        fields[name] = None if fields[name] is None else datetime.fromtimestamp(fields[name], UTC)
    fields |= {"outcome": Outcome(fields["outcome"]), "cause": fields["cause"] and Cause(fields["cause"])}
    return Turn(**fields)
