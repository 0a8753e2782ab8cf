import pytest

from paseo_ops.crew.ledger import Spend
from paseo_ops.fleet.cost import crew_spend, todo_crew, todo_spend, workspace_spend
from paseo_ops.fleet.reclaim import held_by
from paseo_ops.views.spend import cost_text, spend_text
from tests.support.launching import BLOCKED, DONE, WORK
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
