"""Every later release must open these samples. They are those of format 1, with all that format 2 added."""

import json
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from paseo_ops.clock import EPOCH
from paseo_ops.crew.ledger import LedgerEntry, LedgerStore
from paseo_ops.crew.remembered import Remembered
from paseo_ops.memory.alarms import Alarm, Alarms
from paseo_ops.memory.history import SPANS, MemoryHistory, Peak, Point
from paseo_ops.memory.known import KnownAgent, KnownNames, KnownWorkspace
from paseo_ops.storage.database import Database
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.store import TodoStore
from paseo_ops.todos.transfer import Transfer
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Cause, Turn, TurnOutcome
from tests.support.samples import narrowed

pytestmark = pytest.mark.parametrize("release", ["format-2"])

FIRST, SECOND, THIRD = (datetime(2026, 12, day, 9, 30, tzinfo=UTC) for day in (1, 2, 3))
FAILED_TURN = Turn(
    "agent-2",
    TurnOutcome.FAILED,
    FIRST,
    SECOND,
    server_id="server-1",
    error="Rate limit",
    cause=Cause.LIMIT,
    resets_at=THIRD,
    last_message="Half way.",
    messages=("Starting.", "Half way."),
    watched=True,
    prompted=True,
    cost=0.25,
    cost_before=0.0,
    requests=1,
    waited=30.0,
    agent_name="Coupons",
    parent_id="agent-1",
    provider="scripted",
    model="small",
    workspace_id="workspace-2",
    workspace="Stacked",
    project="/srv/demo/shop",
    id=1,
)


def test_turns_are_read(database):
    journal = Journal(database)
    failed, delivered = journal.since("agent-2", EPOCH, THIRD)
    assert (failed, delivered.messages) == (FAILED_TURN, ("TODO-STATUS: DONE",))
    assert journal.latest == {"agent-2": replace(delivered, messages=())}


def test_every_value_of_a_bookmark_is_read(database):
    journal = Journal(database)
    assert (list(journal.bookmarks), journal.some_shelved("server-1", 9)) == (["agent-2"], ["agent-3"])
    for agent_id, text in database.query("SELECT agent_id, bookmark FROM bookmarks"):
        stored = json.loads(text)
        assert narrowed(journal.bookmark(agent_id).model_dump(mode="json"), stored) == stored


def test_the_ledger_is_read(database):
    store = LedgerStore(database, lambda: None)
    store.open("server-1")
    assert store.ledger.entries == {"agent-3": LedgerEntry("agent-2", "workspace-2", 1.5)}


def test_the_memory_of_agents_is_read(database):
    history, at = MemoryHistory(database), THIRD.timestamp()
    for span in SPANS.values():
        assert history.peaks(span, at) == [Peak("agent-2", "Coupons", "Stacked", at, 500, 400, "node", 300, True)]
        assert history.of_agent("agent-2", span, at) == [Point(at, {"agent-2": (500, 400)}, False)]


def test_every_new_kind_of_mark_is_read(database):
    known = KnownNames(database)
    assert known.agents.items == {"agent-2": KnownAgent("agent-2", "Coupons", "workspace-2", "server-1", FIRST)}
    assert known.workspaces.items == {"workspace-2": KnownWorkspace("Stacked", FIRST)}
    assert Alarms(database).items == {"agent-2": Alarm(THIRD, THIRD, too_large=True, acknowledged=True)}
    agent = KeyValueStore(database, "remembered", Remembered).items["agent-2"]
    assert ([(each.id, each.command) for each in agent.asked], agent.saved) == ([("request-2", "make")], ("request-3",))


def test_an_exported_turn_whose_total_had_started_again_costs_its_whole_total(data, tmp_path):
    export = json.loads((data / "export.json").read_bytes())
    export["paseoOps"]["turns"][-1]["turn"] |= {"cost_before": 2, "cost": 0.5}
    (file := tmp_path / "export.json").write_text(json.dumps(export))
    with closing(Database(tmp_path)) as empty:
        here = Transfer(TodoStore(tmp_path), SettingsStore(tmp_path), Cards(empty), Journal(empty))
        here.import_file(file, tmp_path)
        assert here.journal.latest["agent-2"].spent == 0.5
