"""An agent that is idle while something that it started still runs."""

from dataclasses import replace

import pytest

from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.progress import todo_counts
from paseo_ops.fleet.reclaim import objection, reclaimable
from paseo_ops.fleet.snapshot import BACKGROUND_TIMEOUT
from paseo_ops.views import agent_rows, run_rows
from paseo_ops.views.crew import CrewQuery, crew_view
from tests.support.acting import do, refusal
from tests.support.fleets import add, agent, ago, fleet, instance, shown, unread
from tests.support.launching import Desk
from tests.support.waiting import until

SPARED = "Left open: it is working in the background."


@pytest.fixture(autouse=True)
def young_processes_are_not_busy(monkeypatch):
    monkeypatch.setattr("paseo_ops.fleet.reclaim.BUSY_PERCENT", 1_000)


def test_a_background_shell_keeps_an_agent_and_its_todo_working_until_it_ends(serve, sim):
    desk = Desk(serve, sim)
    desk.set(sample_seconds=300)  # Only the stream's hint can bring a sample in time.
    # Its other child stands for an MCP server, and the orphan for a leftover.
    todo = desk.reaches(desk.launch("@child 1\n@orphan 1\n@background\n@say Started."), "waiting")
    services, simulated = desk.services, desk.agent(todo)
    idle = desk.mirrored(todo)
    until(lambda: todo_counts(services.snapshot())["running"])
    busy = services.snapshot()
    [row] = crew_view(busy, CrewQuery()).rows
    assert (row.badge.label, [note.text for note in row.notes]) == ("Working", [agent_rows.BACKGROUND_TEXT])
    assert (run_rows.badge(busy, todo.run).label, run_rows.explanation(busy, todo.run)) == (
        "Working",
        agent_rows.BACKGROUND_TEXT,
    )
    assert (inbox(busy).needs, inbox(busy).results) == ([], [])
    for must_be_stale in (True, False):
        assert desk.refusal(services.actions.reclaim.close_if_idle(idle, must_be_stale)) == SPARED

    simulated.processes[-1].end()
    sim.do(simulated.wake_by_itself, "@say It passed.")
    desk.reaches(todo, "waiting", turns=2)
    until(lambda: services.fleet().states == {simulated.id: "ready"} and todo_counts(services.fleet())["waiting"])
    assert len(services.fleet().instance(simulated.id).members) == 3


def test_a_job_that_never_ends_stops_hiding_the_result_but_is_still_spared():
    fields = {"backgroundWork": {"count": 1}, **unread(minutes=5)}
    recent = fleet(agent("lead"), agent("a", "lead", **fields), holding={"a": instance(9), "lead": instance(9)})
    assert (recent.states["a"], inbox(recent).results) == ("working", [])
    late = replace(recent, now=ago(5) + 100 * BACKGROUND_TIMEOUT)
    assert [item.agent.id for item in inbox(late).results] == ["a"]
    assert [note.text for note in agent_rows.notes(late, late.agents["a"])] == [agent_rows.BACKGROUND_TEXT]
    assert reclaimable(late, late.agents.values()) == []
    assert objection(late, late.agents["lead"]) == "a descendant is working"


def test_a_failure_or_a_request_is_not_hidden_by_background_work():
    busy = {"backgroundWork": {"count": 2}}
    asking = agent("asking", pending_permissions=({"id": "p"},), **busy)
    assert fleet(agent("failed", status="error", **busy), asking).states == {
        "failed": "failed",
        "asking": "needs_input",
    }


def test_helpers_inside_the_provider_are_asked_for_before_a_release(simulate, serve):
    sim = simulate(modern=True)
    lead, services = add(sim), serve(sim)
    lead.helpers = [{"status": "completed"}, {"status": "running"}]
    release = services.actions.reclaim.close_if_idle(shown(services, lead), must_be_stale=False)
    assert refusal(services, release) == SPARED
    lead.helpers.pop()
    assert do(services, release).startswith("Closed.")
