"""Every later release must open these samples."""

from datetime import UTC, datetime

import pytest

from paseo_ops.crew.remembered import Remembered
from paseo_ops.memory.history import SPANS, MemoryHistory, Peak, Point
from paseo_ops.storage.activity import ActivityLog
from paseo_ops.storage.folder import kept_secret
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.todos.cards import Cards

pytestmark = pytest.mark.parametrize("release", ["format-1"])

FIRST, SECOND, THIRD = (datetime(2026, 11, day, 9, 30, tzinfo=UTC) for day in (1, 2, 3))


def test_the_log_and_the_memory_history_are_read(database):
    at = THIRD.timestamp()
    entry = (at, "Ada", "192.0.2.1", "Stop", "agent-1", "Checkout", "done", "Stopped.")
    assert ActivityLog(database, lambda: None).search("", 10) == [(1, entry)]
    for span in SPANS.values():
        assert MemoryHistory(database).read(span, at) == [Point(at, {"workspace-1": (3_000, 2_000)}, False)]


def test_a_step_of_memory_history_that_names_nobody_can_be_added_to(database):
    history, at = MemoryHistory(database), THIRD.timestamp()
    assert [history.peaks(span, at) for span in SPANS.values()] == [[]] * 3
    peak = Peak("agent-1", "Checkout", "Shop", at, 500, 400, "node", 300)
    history.record(at, 10, {"workspace-2": (500, 400)}, [peak])
    for span in SPANS.values():
        [point] = history.read(span, at)
        assert point.figures == {"workspace-1": (3_000, 2_000), "workspace-2": (500, 400)}
        assert history.peaks(span, at) == [peak]


def test_cards_are_read(database):
    [card] = Cards(database).of_run("run-1")
    assert (card.position, card.at, card.outcome, card.line) == (1, THIRD, "partial", "TODO-STATUS: DONE")
    assert (card.changes, card.reply) == (("Ticked: Schema",), "All but the tests.")


def test_every_kind_of_mark_is_read(database):
    assert KeyValueStore(database, "colour", int).items == {"workspace-1": 2}
    assert KeyValueStore(database, "opened", bool).items == {"workspace-1": True}
    for kind in ("seen", "sent", "signed-out"):
        assert KeyValueStore(database, kind, datetime).items == {"key": THIRD}
    agent = KeyValueStore(database, "remembered", Remembered).items["agent-1"]
    assert (agent.error, agent.cost, agent.asked_at) == ("Out of credit", 0.25, {"request-1": SECOND})
    assert (agent.dropped_at, agent.last_used_at) == (SECOND, FIRST)


@pytest.mark.parametrize("name", ["password", "cookie-key"])
def test_a_secret_is_read(data, name):
    assert kept_secret(data / name) == f"sample-{name}"
