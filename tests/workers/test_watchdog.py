"""Silent and looping agents, and the other notices that depend on telling one turn from another."""

import json
from datetime import timedelta

import pytest

from paseo_ops import clock
from paseo_ops.demo import records
from paseo_ops.demo.stories import call, read, run, script
from paseo_ops.fleet.hosts import own_status
from paseo_ops.fleet.notifications import notifications
from paseo_ops.views import inbox, run_rows
from paseo_ops.web.metrics import FleetMetrics
from paseo_ops.workers import turn_recorder, watchdog
from tests.support.fleets import add, allow, shown, tell
from tests.support.launching import WORK
from tests.support.turns import becomes, go_on, told
from tests.support.waiting import until

HANG = script(call("Bash", {"type": "shell", "command": "make TOKEN=secret"}, "running"), WORK)
SILENT, LOOPING, WORKING = ("Silent", "silent"), ("Looping", "looping"), ("Working",)


@pytest.fixture(autouse=True)
def wait(monkeypatch):
    """The watchdog's clock stands still, but for the minutes that a test lets pass."""
    seconds = [0.0]
    monkeypatch.setattr(clock, "awake", lambda: seconds[0])
    monkeypatch.setattr(clock, "slept", lambda: 0.0)
    monkeypatch.setattr(watchdog, "TICK_SECONDS", 0)
    monkeypatch.setattr(watchdog, "MAX_TICK_SECONDS", 3_600)
    monkeypatch.setattr(turn_recorder, "DRAIN_SECONDS", 0.02)

    def let_pass(minutes):
        seconds[0] += 60 * minutes

    return let_pass


def activity(services, simulated):
    return services.snapshot().activities.get(simulated.id)


def has_called(services, simulated, count):
    until(lambda: (found := activity(services, simulated)) and found.tool_calls == count)


def minutes(services, simulated):
    """Of silence and of work."""
    found = activity(services, simulated)
    return found and (found.silence // timedelta(minutes=1), found.working_time // timedelta(minutes=1))


def keys(services):
    return [notice.key for notice in notifications(services.snapshot())]


def test_a_silent_agent_is_one_event_on_the_inbox_and_its_todo_until_it_is_heard(desk, sim, wait):
    todo = desk.launch(HANG)
    lead = desk.agent(todo)
    has_called(desk.services, lead, 1)
    wait(14)
    becomes(lambda: minutes(desk.services, lead), (14, 14))
    assert keys(desk.services) == []
    wait(1)
    becomes(lambda: told(desk.services, lead), SILENT)

    fleet, todo = desk.services.fleet(), desk.now(todo)
    [row], [notice] = inbox.needs_list(fleet, 9).rows, notifications(fleet)
    assert row.notes[0].text.startswith("Nothing heard for 15 min. Its ")
    step = "Last step: Command, still running"
    assert (row.notes[1].text, row.notes[1].for_viewers) == (f"{step} · make TOKEN=secret", step)
    for buttons in (row.buttons, run_rows.buttons(fleet, todo, todo.run)):
        assert {each.label for each in buttons if each.prominent} == {"Stop", "Redirect"}
    assert run_rows.badge(fleet, todo.run).label == "Silent"
    assert notice.text == '"Add coupons" has been silent for 15 min.'
    assert [entry.kind for entry in own_status(fleet, "", False).inbox] == ["silent"]
    samples = (each for family in FleetMetrics(fleet, desk.services.health()).collect() for each in family.samples)
    assert [each.labels for each in samples if "kind" in each.labels and each.value] == [{"kind": "silent"}]

    desk.restart()
    becomes(lambda: keys(desk.services), [notice.key])
    becomes(lambda: inbox.needs_list(desk.services.snapshot(), 9).rows[0].notes[1:], row.notes[1:])
    assert (minutes(desk.services, lead), activity(desk.services, lead).tool_calls) == ((15, 15), 1)
    desk.set(silent_minutes=0)
    assert keys(desk.services) == []
    desk.set(silent_minutes=15)
    until(lambda: clock.now() - activity(desk.services, lead).heard_at > timedelta(seconds=0.2))
    go_on(sim, lead, f"@say Built.\n{WORK}")
    becomes(lambda: told(desk.services, lead), WORKING)


def test_waiting_for_a_person_or_a_child_is_no_silence_and_only_the_second_is_work(sim, services, wait):
    lead, asking = add(sim, script=WORK), add(sim, script=f"@ask ls\n{WORK}")
    child = add(sim, parent=add(sim, parent=lead), script=HANG)
    has_called(services, child, 1)
    until(lambda: (mark := services.fleet().bookmarks.get(asking.id)) and mark.open and mark.open.waiting_since)
    wait(20)
    becomes(lambda: [minutes(services, each) for each in (lead, asking, child)], [(0, 20), (0, 0), (20, 20)])
    allow(sim, asking)
    sim.do(child.stop)
    until(lambda: not activity(services, child) and not services.fleet().bookmarks[asking.id].open.waiting_since)
    wait(15)
    becomes(lambda: [minutes(services, each) for each in (lead, asking)], [(15, 35), (15, 15)])


def test_the_hosts_sleep_and_the_daemons_absence_are_not_counted(sim, services, wait, monkeypatch):
    has_called(services, lead := add(sim, script=HANG), 1)
    monkeypatch.setattr(watchdog, "MAX_TICK_SECONDS", 60)
    woke_at = clock.now() + timedelta(hours=8)
    monkeypatch.setattr(clock, "now", lambda: woke_at)
    sim.go_away()
    until(lambda: not services.fleet().daemon.connected)
    wait(30)
    sim.come_back()
    becomes(lambda: minutes(services, lead), (1, 1))


@pytest.mark.parametrize(("slept", "state"), [(0, SILENT), (50 * 60, WORKING)])
def test_a_turn_that_hung_before_the_server_started_is_silent_unless_the_host_slept(
    sim, serve, monkeypatch, slept, state
):
    monkeypatch.setattr(clock, "slept", lambda: slept)
    lead, hung_at = add(sim, script=HANG), records.stamp(clock.now() - timedelta(hours=1))
    sim.do(lambda: lead.record.update(updatedAt=hung_at, activeTurn={"turnId": lead.turn_id, "startedAt": hung_at}))
    has_called(services := serve(sim), lead, 1)
    becomes(lambda: told(services, lead), state)


def test_a_loop_shows_its_calls_and_is_one_event_until_something_new_happens(desk, sim):
    def tries(count):
        return script(*(run("npm test", "1 failed", exit_code=1) for _ in range(count)), WORK)

    lead = add(sim, script=tries(5))
    becomes(lambda: told(desk.services, lead), LOOPING)
    [key] = keys(desk.services)
    desk.restart()
    go_on(sim, lead, tries(2))
    has_called(desk.services, lead, 7)
    [row] = until(lambda: inbox.needs_list(desk.services.snapshot(), 9).rows)
    assert (row.notes[1].text, keys(desk.services)) == ("7 times: Command · npm test", [key])
    go_on(sim, lead, script(read("a.js", ""), WORK))
    becomes(lambda: told(desk.services, lead), WORKING)


def test_more_of_one_message_asks_for_no_snapshot(sim, services):
    lead = add(sim, script=f"@say One\n{WORK}")
    until(lambda: (found := activity(services, lead)) and found.step and found.step.type == "assistant_message")
    changes = []
    services._turn_recorder.watchdog._on_change = lambda: changes.append(True)
    heard_at = activity(services, lead).heard_at
    go_on(sim, lead, f"@stream 50 1\n{WORK}")
    until(lambda: activity(services, lead).heard_at > heard_at + timedelta(seconds=0.5))
    assert changes == []
    go_on(sim, lead, f"@tool\n{WORK}")
    until(lambda: changes)


def test_a_request_whose_id_comes_again_in_a_later_turn_is_another_event(desk, sim):
    desk.set(notify_after_minutes=0)
    asks = f"@request {json.dumps({'id': 'permission-call_1', 'kind': 'tool', 'name': 'CodexBash'})}"
    lead = add(sim, script=asks)
    [first] = until(lambda: keys(desk.services))
    until(lambda: lead.id in desk.services.fleet().remembered)
    desk.stop()
    tell(sim, lead, asks)
    desk.start()
    [second] = until(lambda: keys(desk.services))
    agent = shown(desk.services, lead)
    assert second != first
    assert inbox.needs_list(desk.services.snapshot(), 9).rows[0].at >= agent.active_turn.started_at


def test_a_background_agent_is_labelled_and_notifies_nobody(simulate, serve):
    services = serve(sim := simulate(modern=True))
    helper = add(sim, "Helper", script="@fail broken", background=True)
    becomes(lambda: told(services, helper), ("Failed", "failure"))
    assert inbox.needs_list(services.fleet(), 9).rows[0].notes[0].text.startswith("Background agent")
    assert [notice.kind for notice in notifications(services.fleet()) if notice.kind != "memory"] == []
