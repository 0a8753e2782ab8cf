"""What a report reads from the database, in bulk and without the texts."""

import json
from collections.abc import Iterable
from typing import Any

from paseo_ops.storage.database import Database
from paseo_ops.turns.model import TurnOutcome

TURN_COLUMNS = ("agent_id", "project", "provider", "model")
TURN_FIGURES = ("started_at", "ended_at", "waited", "spent", "timed")
# History that a provider has replayed is stamped with the time of the replay, which can be days after the turn.
_IS_TIMED = f"outcome != '{TurnOutcome.UNKNOWN}' AND (watched OR outcome != '{TurnOutcome.FAILED}')"
_TURNS = f"SELECT *, {_IS_TIMED} AS timed FROM turns"


class Records:
    def __init__(self, database: Database) -> None:
        self._database = database

    def turns(self, start: float, end: float) -> list[tuple[Any, ...]]:
        """The turns that overlap the span."""
        columns = ", ".join(TURN_COLUMNS + TURN_FIGURES)
        query = f"SELECT {columns} FROM ({_TURNS}) WHERE ended_at >= ? AND started_at < ?"
        return self._database.query(query, [start, end])

    def parents(self) -> dict[str, str]:
        """Each agent's parent, over all time: a grandchild can work in a period in which its parent did not."""
        return dict(self._database.query("SELECT DISTINCT agent_id, parent_id FROM turns WHERE parent_id != ''"))

    def first_turn_at(self) -> float | None:
        [(at,)] = self._database.query("SELECT min(ended_at) FROM turns")
        return None if at is None else float(at)

    def cards(self, run_ids: Iterable[str]) -> list[tuple[str, str, str]]:
        """The run id, time and outcome of each of these runs' cards, in each run's order."""
        return self._database.query(
            "SELECT run_id, json_extract(card, '$.at'), json_extract(card, '$.outcome') FROM cards "
            "WHERE run_id IN (SELECT value FROM json_each(?)) ORDER BY run_id, position",
            [json.dumps(list(run_ids))],
        )
