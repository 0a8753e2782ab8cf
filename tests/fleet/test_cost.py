import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from paseo_ops.crew.ledger import Spend
from paseo_ops.fleet.cost import cost_today, crew_spend, todo_crew, todo_spend, workspace_spend
from paseo_ops.fleet.reclaim import held_by
from paseo_ops.storage.database import MIGRATIONS, Database
from paseo_ops.turns.bookmark import CLAUDE_KILLED
from paseo_ops.turns.journal import Journal
from paseo_ops.views.agent_rows import cost_text, spend_text
from tests.support.fleets import add, shown, tell
from tests.support.launching import BLOCKED, DONE, WORK
from tests.support.turns import becomes, journal_of
from tests.support.waiting import until


def child_of(desk, parent, script, megabytes=None):
    world = desk.sim.world
    child = desk.sim.do(world.add_agent, world.workspaces[parent.record["workspaceId"]], "Child", parent, megabytes)
    desk.tell(child, script)
    return child


def todo_cost(desk, todo):
    return cost_text(todo_spend(desk.services.snapshot(), desk.now(todo)))


@pytest.mark.parametrize(
    ("figures", "text"),
    [
        (Spend(2, 0), ""),
        (Spend(1, 1), "$0.00"),
        (Spend(2, 0, 0, 5 << 20), "5 MiB"),
        (Spend(5, 3, 1234.5, 3 << 29), "$1,234.50 (3 of 5 report cost), 1.5 GiB"),
    ],
)
def test_an_unknown_cost_is_not_shown_as_zero(figures, text):
    assert spend_text(figures) == text


def test_cost_counts_each_agents_last_reading_with_all_runs_and_descendants(desk):
    todo = desk.reaches(desk.launch(f"@cost 1\n@cost 0.5\n{BLOCKED}"), "blocked")
    lead = desk.agent(todo)
    child_of(desk, child_of(desk, lead, "@say no cost"), "@cost 2")
    desk.reaches(desk.launch(f"@cost 4\n{DONE}", todo), "delivered")
    desk.reaches(desk.launch(f"@cost 8\n{DONE}"), "delivered")
    desk.settle()
    fleet = desk.services.snapshot()
    assert todo_cost(desk, todo) == "$7.50 (3 of 4 report cost)"
    assert cost_text(crew_spend(fleet, lead.id)) == "$3.50 (2 of 3 report cost)"
    assert cost_text(workspace_spend(fleet, todo.run.workspace_id)) == "$15.50 (4 of 6 report cost)"


def test_cost_outlives_an_archive_and_a_restart(desk, sim):
    todo = desk.reaches(desk.launch(f"@cost 1.25\n{DONE}"), "delivered")
    until(lambda: desk.services.snapshot().remembered)
    sim.do(sim.world.archive, desk.agent(todo))
    desk.restart()
    assert (desk.mirrored(todo).last_usage, todo_cost(desk, todo)) == (None, "$1.25")


def test_a_total_that_starts_again_is_summed_alike_for_a_crew_a_todo_and_the_day(desk, sim):
    todo = desk.reaches(desk.launch(f"@cost 2\n{BLOCKED}"), "blocked")
    lead = desk.agent(todo)
    desk.tell(add(sim, config={"provider": "codex"}), "@say No cost.")
    for turns, script in enumerate(("@cost 0.5", "@cost 0.25"), 2):
        lead.cost = 0
        desk.tell(lead, f"{script}\n{BLOCKED}")
        desk.reaches(todo, "blocked", turns)
    assert [turn.spent for turn in journal_of(desk.services, lead)] == [2, 0.5, 0.25]
    desk.tell(lead, f"@cost 1\n{WORK}")
    becomes(lambda: todo_cost(desk, todo), "$3.75")
    sim.do(lead.stop)
    desk.reaches(todo, "stopped")
    sim.do(sim.world.archive, lead)
    until(lambda: lead.id in desk.services.fleet().ledger.entries)
    desk.restart()
    becomes(lambda: todo_cost(desk, todo), "$3.75")
    desk.tell(lead, f"@cost 4\n{BLOCKED}")
    desk.reaches(todo, "blocked", 5)
    becomes(lambda: cost_text(crew_spend(desk.services.snapshot(), lead.id)), "$7.75")
    fleet = desk.services.snapshot()
    assert cost_today(fleet)[1:] == (7.75, ("codex",))
    assert cost_today(replace(fleet, now=fleet.now + timedelta(days=1)))[1:] == (0, ())


def test_a_killed_claude_counts_on_from_its_total_at_its_last_close(sim, services):
    lead, killed = add(sim, config={"provider": "claude"}), f"@fail {CLAUDE_KILLED}."
    shown(services, lead)

    def turn(total, script):
        lead.cost, turns = total, len(journal_of(services, lead))
        tell(sim, lead, script)
        until(lambda: len(journal_of(services, lead)) > turns)
        until(lambda: services.snapshot().bookmarks[lead.id].killed == (script == killed))

    for total, script in ((0, "@cost 1"), (1, killed), (0, "@cost 2")):
        turn(total, script)
    sim.do(lead.close)
    until(lambda: services.fleet().bookmarks[lead.id].saved_cost)
    for total, script in ((2, "@cost 4"), (6, killed), (2, "@cost 8")):
        turn(total, script)
    assert [turn.spent for turn in journal_of(services, lead)] == [1, 0, 2, 4, 0, 8]
    becomes(lambda: cost_text(crew_spend(services.snapshot(), lead.id)), "$15.00")


def test_an_upgrade_adds_what_agents_had_cost_before_their_totals_started_again(data):
    with closing(sqlite3.connect(data / "history.sqlite")) as sql, sql:
        sql.executescript(f"{''.join(MIGRATIONS[:2])} PRAGMA user_version = 2")
        readings = [(0, 2), (2, 0.5), (0.5, None), (None, 1)]
        sql.executemany("INSERT INTO turns (agent_id, cost_before, cost) VALUES ('a', ?, ?)", readings)
        sql.execute("INSERT INTO bookmarks VALUES ('a', 'srv', TRUE, '{\"cost\": 1}')")
        sql.execute("INSERT INTO ledger VALUES ('a', 'srv', NULL, NULL, 1)")
    with closing(Database(data)) as database:
        assert database.query("SELECT spent FROM turns ORDER BY id") == [(2,), (0.5,), (None,), (None,)]
        assert database.query("SELECT cost_before FROM turns ORDER BY id") == [(0,), (0,), (0.5,), (None,)]
        assert (Journal(database).bookmark("a").earlier_cost, database.query("SELECT cost FROM ledger")) == (2, [(3,)])


def test_release_closes_a_delivered_todos_crew_but_nothing_that_is_at_work(desk, monkeypatch):
    monkeypatch.setattr("paseo_ops.actions.reclaim.RESCANS", (0.1, 1, 4))
    monkeypatch.setattr("paseo_ops.fleet.reclaim.BUSY_PERCENT", 1_000)  # These processes have only just started.
    todo = desk.reaches(desk.launch(DONE), "delivered")
    lead = desk.agent(todo)
    idle, busy = child_of(desk, lead, "@say ok", megabytes=8), child_of(desk, lead, WORK)
    until(lambda: (agent := desk.services.snapshot().agents.get(busy.id)) and agent.status == "running")
    until(lambda: (found := desk.services.sampler.fresh().of_agent(idle.id)) and found.figures.size > 8 << 20)
    fleet = desk.services.snapshot()
    crew = {agent.id: agent for agent in todo_crew(fleet, todo)}
    assert crew.keys() == {lead.id, idle.id, busy.id}
    assert todo_spend(fleet, todo).memory == held_by(fleet, crew.values()) > 8 << 20

    def release(agent):
        return desk.services.actions.reclaim.close_if_idle(crew[agent.id], must_be_stale=False)

    assert desk.do(release(idle)).startswith("Closed. Freed ")
    assert desk.refusal(release(busy)) == "Left open: it is working."
    assert desk.refusal(release(lead)) == "Left open: a descendant is working."
    assert ([agent.loaded for agent in (lead, idle, busy)], desk.now(todo).done) == ([True, False, True], True)
