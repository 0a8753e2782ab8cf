"""A format 1 folder meets the journal: no turn is applied twice, none is lost, and old news stays old."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from paseo_ops.demo.records import stamp
from paseo_ops.fleet.notifications import notifications
from tests.support.fleets import add, tell
from tests.support.launching import BLOCKED, DONE, WORK, Desk
from tests.support.samples import FIXTURES
from tests.support.turns import becomes, go_on, is_heard_working, outcomes, told
from tests.support.waiting import until

SAMPLES = FIXTURES / "format-1"
ASKS = "Which?\nTODO-SUBTASK: Removed by a person since"


@pytest.fixture
def data(data):
    shutil.copy(SAMPLES / "history.sqlite", data)
    return data


def rested(sim, title, script):
    agent = add(sim, title, script=script)
    until(lambda: not agent.turn_id)
    return agent


def old_todo(data, agent, status, reply=ASKS):
    """As format 1 left it after reading one turn from history. Its card goes into the folder's history.sqlite."""
    card = {"run_id": f"run-{agent.id}", "position": 0, "at": stamp(), "outcome": "waiting", "reply": reply}
    with closing(sqlite3.connect(data / "history.sqlite")) as sql, sql:
        sql.execute("INSERT INTO cards VALUES (?, 0, ?)", [card["run_id"], json.dumps(card)])
    run = {
        "id": f"run-{agent.id}",
        "agent_id": agent.id,
        "status": status,
        "turns": 1,
        "read_until": agent.record["lastUserMessageAt"],
    }
    return {"id": agent.record["title"], "title": agent.record["title"], "runs": [run]}


@pytest.mark.parametrize("replayed", [False, True])
def test_runs_go_on_from_where_they_were_and_nothing_is_announced_again(serve, sim, data, replayed):
    statuses = {"read": "waiting", "closed": "waiting", "missed": "waiting", "midway": "working", "unread": "working"}
    agents = {name: rested(sim, name, "@say " + ASKS.replace("\n", "\\n")) for name in statuses}
    todos = {name: old_todo(data, agents[name], status) for name, status in statuses.items()}
    seen, failed = rested(sim, "Seen", "@say Done."), rested(sim, "Failed", "@fail quota")
    until(lambda: stamp() > failed.record["updatedAt"])  # Times have only milliseconds.
    for name in ("missed", "unread"):
        tell(sim, agents[name], BLOCKED)
        until(lambda name=name: not agents[name].turn_id)
    for name in ("closed", "unread"):
        sim.do(agents[name].close)
    for agent in sim.world.agents.values() if replayed else ():
        sim.do(agent.timeline.replay)
    tell(sim, agents["midway"], WORK)

    (data / "todos.json").write_text(json.dumps({"meta": {"1": {"format": 1}}, "todos": todos}))
    with closing(sqlite3.connect(data / "history.sqlite")) as sql, sql:
        sql.execute("INSERT INTO marks VALUES ('seen', ?, ?)", [seen.id, json.dumps(seen.record["attentionTimestamp"])])
    sent_key = f"failure:{failed.id}:{datetime.fromisoformat(failed.record['lastUserMessageAt']).isoformat()}"

    desk = Desk(serve, sim, paseo_ops_data_dir=data)
    services = desk.services
    until(lambda: is_heard_working(services, agents["midway"]))
    go_on(sim, agents["midway"], DONE)
    becomes(lambda: [outcomes(services, each) for each in (seen, failed)], [["unknown"], ["failed"]])
    until(lambda: not services.stored.journal.bookmarks[agents["read"].id].inherited)
    desk.reaches(services.todos.items["midway"], "delivered")
    desk.settle()
    assert {
        name: (services.todos.items[name].run.status, services.todos.items[name].run.cursor.turns) for name in todos
    } == {
        "read": ("waiting", 1),
        "closed": ("waiting", 1),
        "missed": ("blocked", 2),
        "midway": ("delivered", 2),
        "unread": ("unread", 1),
    }
    assert not any(services.todos.items[name].subtasks for name in todos)
    assert told(services, seen) == ("Idle",)
    assert [notice.key for notice in notifications(services.fleet()) if notice.kind == "failure"] == [sent_key]


@pytest.mark.parametrize("midway", [False, True])
def test_a_turn_that_a_run_had_read_is_not_applied_by_a_second_catching_up(serve, sim, data, midway):
    agent = rested(sim, "old", "@say " + ASKS.replace("\n", "\\n"))
    # The record's time of a prompt can be before its row's, and a result that was read leaves no later time there.
    prompted_at = stamp(datetime.fromisoformat(agent.record["lastUserMessageAt"]) - timedelta(milliseconds=5))
    sim.do(agent.update, lastUserMessageAt=prompted_at, requiresAttention=False, attentionTimestamp=None)
    todos = {"old": old_todo(data, agent, "waiting")}
    (data / "todos.json").write_text(json.dumps({"meta": {"1": {"format": 1}}, "todos": todos}))
    if midway:
        tell(sim, agent, WORK)
    desk = Desk(serve, sim, paseo_ops_data_dir=data)
    until(lambda: (bookmark := desk.services.stored.journal.bookmarks.get(agent.id)) and not bookmark.inherited)
    desk.stop()
    (go_on if midway else tell)(sim, agent, f"@sleep 0.2\n{BLOCKED}")
    until(lambda: not agent.turn_id)
    desk.start()
    todo = desk.reaches(desk.services.todos.items["old"], "blocked")
    assert (todo.run.cursor.turns, todo.subtasks) == (2, ())


def test_a_steered_turn_whose_one_card_has_both_replies_is_not_applied_again(serve, sim, data):
    agent = rested(sim, "old", "@say Looking.")
    tell(sim, agent, "@say " + ASKS.replace("\n", "\\n"))
    until(lambda: not agent.turn_id)
    todos = {"old": old_todo(data, agent, "waiting", f"Looking.\n{ASKS}")}
    (data / "todos.json").write_text(json.dumps({"meta": {"1": {"format": 1}}, "todos": todos}))
    services = serve(sim, paseo_ops_data_dir=data)
    until(lambda: (bookmark := services.stored.journal.bookmarks.get(agent.id)) and not bookmark.inherited)
    assert outcomes(services, agent) == []
