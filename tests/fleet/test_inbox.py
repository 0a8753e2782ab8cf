import pytest

from paseo_ops.crew.remembered import Remembered
from paseo_ops.fleet.inbox import inbox
from paseo_ops.memory.model import Host
from paseo_ops.todos.model import Run, RunStatus, Todo
from paseo_ops.views.inbox import inbox_tiles, needs_list, results_list
from paseo_ops.views.sidebar import _active_roots
from tests.support.acting import do
from tests.support.fleets import ASKING, MB, REQUEST, add, agent, ago, commands, fleet, sample, shown, tell, unread
from tests.support.waiting import until

TIGHT = Host(8_192 * MB, 500 * MB)


def needs(snapshot):
    return [item.id for item in inbox(snapshot).needs]


def trouble(services):
    """Leaves out low memory, which depends on the machine that runs the tests."""
    return [(item.kind, item.agent.id) for item in inbox(services.fleet()).needs if item.agent]


def blocked(agent_id, minutes):
    run = Run(agent_id=agent_id, status=RunStatus.BLOCKED, changed_at=ago(minutes))
    return {"t": Todo(id="t", title="Add coupons", runs=(run,))}


def test_the_longest_wait_comes_first_after_low_memory_and_results_come_newest_first():
    snapshot = fleet(
        agent("asks", **ASKING),
        agent("failed", workspace="billing", status="error", **unread("error", 20)),
        agent("dead", status="running", loaded=False, updated_at=ago(40)),
        agent("serves", **unread(minutes=10)),
        agent("old result", **unread(minutes=50)),
        agent("new result", status="closed", **unread(minutes=2)),
        agent("working", status="running"),
        agent("archived", status="error", archived_at=ago(1)),
        remembered={"asks": Remembered(asked_at={"p1": ago(30)})},
        todos=blocked("serves", 10),
        sample=sample({}, host=TIGHT),
    )
    assert needs(snapshot) == ["memory", "dead:dead", "request:asks:p1", "failure:failed", "todo:t:serves"]
    assert [row.id for row in results_list(snapshot, 9).rows] == ["result:new result", "result:old result"]
    assert [tile.value for tile in inbox_tiles(snapshot)] == ["1", "2", "0", "1", "0", "2"]
    assert [commands(row)[0] for row in needs_list(snapshot, 4).rows] == ["show-memory", "reload", "answer", "nudge"]


def test_each_request_is_an_item_even_on_a_failed_agent_and_seen_hides_only_the_failure():
    requests = (REQUEST, REQUEST.model_copy(update={"id": "p2"}))
    failed = agent("a", status="error", pending_permissions=requests, **unread("error", 5))
    assert needs(fleet(failed)) == ["failure:a", "request:a:p1", "request:a:p2"]
    rows = needs_list(fleet(failed, acknowledged={"a": ago(5)}), 9).rows
    answers = [[button.ids for button in row.buttons if button.command == "answer"] for row in rows]
    assert answers == [[("a", "p1")], [("a", "p2")]]


def test_an_old_sample_raises_no_memory_alarm():
    assert needs(fleet(sample=sample({}, ago(10), TIGHT))) == []


def test_a_crew_is_active_while_any_member_works_or_waits():
    snapshot = fleet(
        agent("busy"),
        agent("worker", "busy", "billing", status="running"),
        agent("stuck"),
        agent("asker", "stuck", **ASKING),
        agent("resting", **unread()),
    )
    assert _active_roots(snapshot) == [("stuck", "needs_input"), ("busy", "working")]


def test_a_grandchild_in_another_workspace_that_asks_while_disconnected_is_there_after_the_reconnect(sim, services):
    grandchild = add(sim, "Grandchild", add(sim, "Child", add(sim)), "billing")
    shown(services, grandchild)
    sim.go_away()
    until(lambda: not services.fleet().daemon.connected)
    tell(sim, grandchild, "@ask make deploy")
    sim.come_back()
    assert until(lambda: trouble(services)) == [("request", grandchild.id)]
    assert inbox(services.fleet()).needs[-1].request.command == "make deploy"


def test_marking_hundreds_as_seen_wakes_nobody_is_stored_and_does_not_cover_later_news(sim, serve):
    finished = {"requiresAttention": True, "attentionReason": "finished", "attentionTimestamp": ago(5).isoformat()}
    agents = [add(sim, status="closed", **finished) for _ in range(200)]
    services = serve(sim)
    news = {item.agent.id: item.since for item in inbox(services.fleet()).results}
    assert len(news) == 200
    do(services, services.actions.agents.mark_seen(news, "200 results"))
    services.stop()

    services = serve(sim)
    assert inbox(services.fleet()).results == []
    assert set(sim.requests) == {"fetch_agents_request", "fetch_workspaces_request"}
    assert sum(each.loads for each in agents) == 0
    tell(sim, agents[0], "@say more")
    assert [item.agent.id for item in until(lambda: inbox(services.fleet()).results)] == [agents[0].id]


@pytest.mark.parametrize("crash", [False, True])
def test_a_request_that_a_restart_dropped_is_reported_until_the_agent_is_nudged(sim, services, crash):
    lead = add(sim, script="@ask make deploy")
    until(lambda: lead.id in services.fleet().remembered)
    sim.restart(crash)
    until(lambda: trouble(services) == [("dropped", lead.id)])
    do(services, services.actions.agents.nudge(shown(services, lead), "@say carrying on"))
    until(lambda: trouble(services) == [])


def test_a_request_dropped_while_the_dashboard_was_off_is_reported_even_after_an_earlier_seen(sim, serve):
    lead, services = add(sim, script="@ask make deploy"), serve(sim)
    until(lambda: lead.id in services.fleet().remembered)
    do(services, services.actions.agents.mark_seen({lead.id: services.fleet().news_at(shown(services, lead))}, "Lead"))
    services.stop()
    sim.restart()
    services = serve(sim)
    until(lambda: trouble(services) == [("dropped", lead.id)])


def test_a_failure_keeps_its_text_through_a_restart_of_both_until_it_is_acknowledged(sim, serve):
    lead, services = add(sim, script="@fail quota exceeded"), serve(sim)
    until(lambda: lead.id in services.fleet().remembered)
    services.stop()
    sim.restart()
    services = serve(sim)
    closed = shown(services, lead)
    assert (closed.last_error, services.fleet().error_of(closed)) == (None, "quota exceeded")
    assert trouble(services) == [("failure", lead.id)]
    do(services, services.actions.agents.mark_seen({lead.id: services.fleet().news_at(closed)}, "Lead"))
    until(lambda: trouble(services) == [])
