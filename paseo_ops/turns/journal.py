"""The journal: one row for each finished turn, and a bookmark for each agent."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import fields, replace
from datetime import UTC, datetime, time, timedelta
from typing import Any

from paseo_ops import clock
from paseo_ops.clock import EPOCH
from paseo_ops.storage.database import Database
from paseo_ops.storage.text_index import match_expression
from paseo_ops.turns.bookmark import Bookmark
from paseo_ops.turns.model import Cause, DayCost, Turn, TurnOutcome

TURNS_KEPT_FOR = timedelta(days=90)
_TEXTS = ("prompt", "error", "last_message", "messages")
"""The columns of `turn_texts`. They have their own table so that a report's scan of the figures stays short."""
_FIGURES = tuple(each.name for each in fields(Turn) if each.name not in ("id", *_TEXTS))
_INDEXED = f"id, indexed_text({', '.join(_TEXTS)}) FROM turn_texts"
SEARCHED_MATCHES = 2_000
"""A search sorts only this many, those written last, so that a common word is as quick as a rare one."""
_LATEST = "id IN (SELECT (SELECT max(id) FROM turns WHERE agent_id = bookmarks.agent_id) FROM bookmarks WHERE {})"


class Journal:
    """The stored turns. `latest` and `bookmarks` are caches by agent id, without the shelved (archived) agents."""

    def __init__(self, database: Database, on_change: Callable[[], None] = lambda: None) -> None:
        self._database = database
        self._on_change = on_change
        self._lock = threading.Lock()
        self.latest: Mapping[str, Turn] = {}
        self.bookmarks: Mapping[str, Bookmark] = {}
        self._load("NOT shelved")
        query = "SELECT provider, model, max(started_at) FROM turns WHERE outcome = ? GROUP BY provider, model"
        self.worked_at: Mapping[tuple[str, str], datetime] = {
            (provider, model): datetime.fromtimestamp(at, UTC)
            for provider, model, at in database.query(query, [TurnOutcome.COMPLETED])
        }
        """By provider and model, the latest start of a turn that completed, whatever has become of its agent."""
        self.day_cost = _sum_today(database.query)
        """Today's cost. It is summed again with each turn, so after midnight it is yesterday's until a turn ends."""

    def add(self, turns: Sequence[Turn], bookmarks: Mapping[str, Bookmark] | None = None) -> list[Turn]:
        """Stores turns, given oldest first, and bookmarks in one transaction. Returns the turns with their ids."""
        if not turns and not bookmarks:
            return []
        columns = (*_FIGURES, "spent")
        added, insert = [], f"INSERT INTO turns ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        with self._lock:
            unknown = {turn.agent_id: turn for turn in turns if turn.agent_id not in self.bookmarks}
            first = {key: Bookmark(server_id=turn.server_id, until=turn.ended_at) for key, turn in unknown.items()}
            moved = {**first, **(bookmarks or {})}
            with self._database.writing() as sql:
                for turn in turns:
                    number = sql.execute(insert, [_to_sql(getattr(turn, name)) for name in columns]).lastrowid or 0
                    more = None if turn.messages == (turn.last_message,) else json.dumps(turn.messages)
                    texts = [number, turn.prompt, turn.error, turn.last_message, more]
                    sql.execute(f"INSERT INTO turn_texts (id, {', '.join(_TEXTS)}) VALUES (?, ?, ?, ?, ?)", texts)
                    added.append(replace(turn, id=number, messages=()))
                if added:
                    sql.execute(f"INSERT INTO turn_index (rowid, text) SELECT {_INDEXED} WHERE id >= ?", [added[0].id])
                rows = [(key, each.server_id, each.model_dump_json()) for key, each in moved.items()]
                sql.executemany("REPLACE INTO bookmarks VALUES (?, ?, FALSE, ?)", rows)
                day_cost = _sum_today(lambda *query: sql.execute(*query).fetchall()) if added else self.day_cost
            self.day_cost = day_cost
            for turn in added:
                runtime = turn.provider, turn.model
                if turn.outcome == TurnOutcome.COMPLETED and turn.started_at > self.worked_at.get(runtime, EPOCH):
                    self.worked_at = {**self.worked_at, runtime: turn.started_at}
            self.latest = {**self.latest, **{turn.agent_id: turn for turn in added}}
            self.bookmarks = {**self.bookmarks, **moved}
        self._on_change()
        return added

    def of_agent(self, agent_id: str, limit: int, before: int | None = None) -> list[Turn]:
        """An agent's turns, newest first. For the next page, `before` is the id of this page's last turn."""
        return self._select(
            "agent_id = ? AND id < ifnull(?, id + 1) ORDER BY id DESC LIMIT ?", [agent_id, before, limit]
        )

    def parents(self) -> dict[str, str]:
        return parent_ids(self._database)

    def since(self, agent_id: str, after: datetime, until: datetime) -> list[Turn]:
        """An agent's turns that ended in this period, oldest first and with their messages."""
        clauses = "agent_id = ? AND ended_at > ? AND ended_at <= ? ORDER BY id"
        return self._select(clauses, [agent_id, after.timestamp(), until.timestamp()], with_messages=True)

    def turn(self, agent_id: str, turn_id: int) -> Turn | None:
        """One turn, with its messages."""
        return next(iter(self._select("agent_id = ? AND id = ?", [agent_id, turn_id], with_messages=True)), None)

    def search(self, text: str, limit: int) -> list[Turn]:
        """The turns whose prompt, replies or error have every word of the text, newest first and with messages."""
        matches = "SELECT rowid FROM turn_index WHERE turn_index MATCH ? ORDER BY rowid DESC LIMIT ?"
        newest = f"SELECT id FROM turns WHERE id IN ({matches}) ORDER BY ended_at DESC LIMIT ?"
        parameters = [match_expression(text), SEARCHED_MATCHES, limit]
        return self._select(f"id IN ({newest}) ORDER BY ended_at DESC", parameters, with_messages=True)

    def bookmark(self, agent_id: str) -> Bookmark | None:
        """The agent's bookmark, which is loaded from disk if the agent is shelved."""
        if agent_id not in self.bookmarks:
            with self._lock:
                self._load("agent_id = ?", agent_id)
        return self.bookmarks.get(agent_id)

    def shelve(self, agent_ids: Set[str]) -> None:
        """Drops these agents from the caches, and keeps them on disk only."""
        self._evict("UPDATE bookmarks SET shelved = TRUE WHERE agent_id = ?", agent_ids)

    def forget(self, agent_ids: Set[str]) -> None:
        """Drops the bookmarks of deleted agents, so that their latest turns age out like any other."""
        self._evict("DELETE FROM bookmarks WHERE agent_id = ?", agent_ids)

    def some_shelved(self, server_id: str, count: int) -> list[str]:
        query = "SELECT agent_id FROM bookmarks WHERE shelved AND server_id = ? ORDER BY random() LIMIT ?"
        return [agent_id for (agent_id,) in self._database.query(query, [server_id, count])]

    def prune(self, before: datetime) -> None:
        """Deletes the turns that ended before then, except the latest of each agent that still exists."""
        latest = "SELECT max(id) FROM turns AS own JOIN bookmarks USING (agent_id) WHERE agent_id = turns.agent_id"
        old = f"SELECT id FROM turns WHERE ended_at < ? AND id IS NOT ({latest})"
        with self._database.writing() as sql:
            unindex = f"INSERT INTO turn_index (turn_index, rowid, text) SELECT 'delete', {_INDEXED}"
            for statement in (unindex, "DELETE FROM turn_texts", "DELETE FROM turns"):
                sql.execute(f"{statement} WHERE id IN ({old})", [before.timestamp()])

    def _evict(self, statement: str, agent_ids: Set[str]) -> None:
        if agent_ids:
            with self._lock:
                with self._database.writing() as sql:
                    sql.executemany(statement, [(agent_id,) for agent_id in agent_ids])
                self.bookmarks = {key: each for key, each in self.bookmarks.items() if key not in agent_ids}
                self.latest = {key: each for key, each in self.latest.items() if key not in agent_ids}
            self._on_change()

    def _load(self, which: str, *parameters: Any) -> None:
        if rows := self._database.query(f"SELECT agent_id, bookmark FROM bookmarks WHERE {which}", parameters):
            latest = self._select(_LATEST.format(which), parameters)
            self.latest = {**self.latest, **{turn.agent_id: turn for turn in latest}}
            self.bookmarks = {**self.bookmarks, **{key: Bookmark.model_validate_json(text) for key, text in rows}}

    def _select(self, clauses: str, parameters: Sequence[Any], with_messages: bool = False) -> list[Turn]:
        names = ("id", *_FIGURES, *(_TEXTS if with_messages else _TEXTS[:-1]))
        query = f"SELECT {', '.join(names)} FROM turns JOIN turn_texts USING (id) WHERE {clauses}"
        return [_turn(dict(zip(names, row, strict=True))) for row in self._database.query(query, parameters)]


def parent_ids(database: Database) -> dict[str, str]:
    """The parent's id by agent id, for every agent that has both a turn and a parent."""
    return dict(database.query("SELECT DISTINCT agent_id, parent_id FROM turns WHERE parent_id != ''"))


def _sum_today(query: Callable[[str, Sequence[Any]], list[Any]]) -> DayCost:
    today = clock.now().astimezone().date()
    providers = query(
        "SELECT provider, total(spent), count(cost) = 0 AND max(outcome IN (?, ?)) FROM turns "
        "WHERE ended_at >= ? GROUP BY provider ORDER BY provider",
        [TurnOutcome.COMPLETED, TurnOutcome.UNKNOWN, datetime.combine(today, time()).timestamp()],
    )
    unpriced = tuple(name for name, _, reports_none in providers if reports_none)
    return DayCost(today, sum(dollars for _, dollars, _ in providers), unpriced)


def _to_sql(value: Any) -> Any:
    return value.timestamp() if isinstance(value, datetime) else value


def _turn(row: dict[str, Any]) -> Turn:
    for name in ("started_at", "ended_at", "resets_at"):
        row[name] = None if row[name] is None else datetime.fromtimestamp(row[name], UTC)
    if "messages" in row:
        row["messages"] = tuple(json.loads(row["messages"])) if row["messages"] else (row["last_message"],)
    row |= {name: bool(row[name]) for name in ("watched", "prompted", "last_command_failed")}
    row |= {"outcome": TurnOutcome(row["outcome"]), "cause": row["cause"] and Cause(row["cause"])}
    return Turn(**row)
