"""Status cards: what each turn of a run came to."""

from collections.abc import Iterable

from paseo_ops.clock import Moment
from paseo_ops.storage.database import Database
from paseo_ops.todos.model import RunStatus
from paseo_ops.validation import Record

MAX_REPLY = 20_000


class Card(Record):
    run_id: str
    position: int
    at: Moment
    outcome: RunStatus
    line: str = ""
    """The marker line, error or reason that decided the outcome."""
    changes: tuple[str, ...] = ()
    reply: str = ""


class Cards:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, cards: Iterable[Card]) -> None:
        """A card is stored before its todo, under the turn's position, so reading a turn again replaces it."""
        rows = [(card.run_id, card.position, card.model_dump_json()) for card in cards]
        with self._database.writing() as sql:
            sql.executemany("REPLACE INTO cards VALUES (?, ?, ?)", rows)

    def of_run(self, run_id: str, limit: int = -1) -> list[Card]:
        """A run's cards, newest first."""
        rows = self._database.query(
            "SELECT card FROM cards WHERE run_id = ? ORDER BY position DESC LIMIT ?", [run_id, limit]
        )
        return [Card.model_validate_json(text) for (text,) in rows]

    def run_ids(self) -> set[str]:
        return {run_id for (run_id,) in self._database.query("SELECT DISTINCT run_id FROM cards")}

    def drop(self, run_ids: Iterable[str]) -> None:
        with self._database.writing() as sql:
            sql.executemany("DELETE FROM cards WHERE run_id = ?", [(run_id,) for run_id in run_ids])
