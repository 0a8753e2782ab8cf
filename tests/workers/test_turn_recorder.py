"""What the journal, the states and the Inbox say of turns, through the simulator."""

import json
import time
from concurrent.futures import wait
from dataclasses import replace
from datetime import timedelta

import pytest

from paseo_ops import clock
from paseo_ops.crew.state import State
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import Rejected
from paseo_ops.demo.records import stamp
from paseo_ops.demo.simulator import Simulator
from paseo_ops.fleet.notifications import notifications
from paseo_ops.fleet.progress import effective_status
from paseo_ops.loop import in_background
from paseo_ops.views.inbox import needs_list
from paseo_ops.workers import turn_recorder
from paseo_ops.workers.turn_recorder import PACE
from tests.support.acting import do
from tests.support.fleets import add, allow, restart, shown, tell
from tests.support.launching import BLOCKED, DONE, WORK, Desk
from tests.support.turns import becomes, full_journal, go_on, is_heard_working, journal_of, outcomes, told
from tests.support.waiting import until

CLAUDE, CODEX = {"provider": "claude"}, {"provider": "codex"}
HISTORY = "fetch_agent_timeline_request"


def working(sim, services, **fields):
    lead = add(sim, script=WORK, **fields)
    until(lambda: is_heard_working(services, lead))
    return lead


def row_of(services, simulated):
    [row] = [row for row in needs_list(services.fleet(), 99).rows if simulated.id in row.id]
    return row


def failure_keys(services):
    return {notice.key for notice in notifications(services.fleet()) if notice.kind == "failure"}


def test_claudes_api_error_is_a_failure_with_its_cause_and_talk_of_one_is_a_result(sim, services):
    lead = working(sim, services, config=CLAUDE)
    go_on(sim, lead, "@fail 429 Please try again in 3 hours.")
    becomes(lambda: told(services, lead), ("Failed", "failure"))
    assert lead.record["status"] == "idle"
    assert row_of(services, lead).notes[0].text.startswith("Limit reached; it resets in 3 hours. API Error: Request")
    tell(sim, lead, "@say API Error: 529 Overloaded is what the log showed.")
    becomes(lambda: outcomes(services, lead), ["failed", "completed"])
    becomes(lambda: told(services, lead), ("Ready", "result"))


@pytest.mark.parametrize("begin", ["wake_by_itself", "hear_from_agent"])
def test_a_turn_that_no_person_prompted_is_news_and_a_use_like_any_other(sim, services, begin):
    lead, keys = working(sim, services, config=CLAUDE), []
    go_on(sim, lead, "@fail first")
    for turns in (1, 2, 3):
        becomes(lambda: (len(outcomes(services, lead)), told(services, lead)), (turns, ("Failed", "failure")))
        fleet = until(
            lambda: (now := services.fleet()).latest_turns.get(lead.id) == journal_of(services, lead)[-1] and now
        )
        assert fleet.last_used(fleet.agents[lead.id]) == fleet.latest_turns[lead.id].ended_at
        keys += failure_keys(services)
        do(services, services.actions.agents.mark_seen({lead.id: fleet.news_at(fleet.agents[lead.id])}, "Lead"))
        becomes(lambda: told(services, lead), ("Failed",))
        sim.do(getattr(lead, begin), "@fail again")
    assert len(set(keys)) == len(keys) == 3


def test_a_turn_is_written_with_its_agents_circumstances_its_cost_and_its_wait(sim, services):
    parent = add(sim, "Lead")
    child = add(sim, "Child", parent)
    do(services, services.actions.agents.nudge(shown(services, child), "@cost 0.5\n@say First."))
    becomes(lambda: outcomes(services, child), ["completed"])
    tell(sim, child, "@ask ls\n@cost 0.25\n@tool t\n@say Second.")
    until(lambda: (turn := services.stored.journal.bookmarks[child.id].open) and turn.requests)
    asked_at = shown(services, child, lambda it: it.pending_permissions).updated_at
    until(lambda: clock.now() > asked_at + timedelta(milliseconds=50))
    allow(sim, child)
    first, second = until(lambda: len(found := journal_of(services, child)) == 2 and found)
    assert [(each.cost_before, each.cost, each.requests) for each in (first, second)] == [(0, 0.5, 0), (0.5, 0.75, 1)]
    assert first.waited == 0 < 0.04 < second.waited <= (second.ended_at - second.started_at).total_seconds()
    assert (second.last_message, second.server_id, second.parent_id) == ("Second.", sim.server_id, parent.id)
    assert (second.agent_name, second.model, second.workspace, second.project) == (
        "Child",
        "small",
        "shop",
        "/srv/shop",
    )


def test_a_restart_leaves_one_item_for_each_turn_that_it_cut_off_and_says_how_to_go_on(serve, sim):
    desk = Desk(serve, sim)
    busy, asking = desk.launch(WORK), desk.launch("@ask make deploy")
    agents, services = [desk.agent(busy), desk.agent(asking)], desk.services
    until(
        lambda: all(is_heard_working(services, each) for each in agents) and agents[1].id in services.fleet().remembered
    )
    restart(sim, services)
    becomes(lambda: [told(services, each) for each in agents], [("Cut off", "cut_off"), ("Request dropped", "dropped")])
    rows = [row_of(services, each) for each in agents]
    assert [next(each.label for each in row.buttons if each.prominent) for row in rows] == ["Nudge", "Nudge"]
    assert rows[1].notes[0].text == "make deploy"
    assert "cut off" in desk.reaches(busy, "stopped", 1).run.note
    do(services, services.actions.agents.nudge(shown(services, agents[0]), DONE))
    assert desk.reaches(busy, "delivered", 2).done


def test_a_stale_error_flag_does_not_outlast_a_success_that_nobody_saw(serve, sim):
    lead = add(sim, script="@fail quota")
    until(lambda: lead.record["status"] == "error" and stamp() > lead.record["updatedAt"])
    tell(sim, lead, "@say Fine now.")
    until(lambda: lead.record["status"] == "idle")
    sim.restart()
    services = serve(sim)
    assert (lead.record["attentionReason"], told(services, lead)) == ("error", ("Ready", "result"))
    assert services.fleet().error_of(shown(services, lead)) is None


def test_catching_up_is_paced_takes_only_the_last_turn_of_a_stranger_and_wakes_nobody(serve, sim):
    loaded, closed = [add(sim, script="@say old") for _ in range(5)], add(sim, script="@say old")
    for each in loaded:
        tell(sim, each, "@say new")
    sim.do(closed.close)
    began, services = time.monotonic(), serve(sim)
    becomes(lambda: [[turn.last_message for turn in journal_of(services, each)] for each in loaded], [["new"]] * 5)
    assert time.monotonic() - began >= 4 * PACE
    assert (sim.requests[HISTORY], closed.loaded, journal_of(services, closed)) == (5, False, [])
    assert journal_of(services, loaded[0])[0].cost_before is None


def test_an_agent_that_closes_is_no_longer_followed(sim, services):
    lead, heard = working(sim, services), []
    sim.do(lead.close)
    becomes(lambda: outcomes(services, lead), ["stopped"])
    other = working(sim, services)
    services.client.listen(lambda streamed: streamed and heard.append(streamed.agent_id))
    for each in (lead, other):
        sim.do(each.emit, {"type": "reasoning", "text": "Hm."})
    assert until(lambda: heard) == [other.id]


def test_the_follow_of_a_send_that_failed_is_let_go_once_its_time_is_up(sim, services):
    client, lead = services.client, working(sim, services)
    with pytest.raises(Rejected):
        Commands(client).send("deleted", "Hello?")
    other = working(sim, services)
    assert client._followed == {lead.id, other.id, "deleted"}
    client.timing = replace(client.timing, follow=0)
    becomes(lambda: client._followed, {lead.id, other.id})


def test_replayed_turns_that_other_agents_prompted_do_not_run_together(serve, sim):
    desk = Desk(serve, sim)
    todo = desk.reaches(desk.launch("@say Which?"), "waiting", 1)
    agent = desk.agent(todo)
    desk.stop()
    for script in (DONE, "@say Thanks for asking."):
        sim.do(agent.hear_from_agent, script)
        until(lambda: not agent.turn_id)
    sim.restart()
    sim.do(agent.load)
    desk.start()
    desk.reaches(todo, "reported", 3)


def test_a_question_that_does_not_block_is_no_wait_and_a_close_does_not_drop_it(sim, services):
    question = {"kind": "question", "name": "request_user_input_async"}
    lead = add(sim, config=CODEX, script=f"@request {json.dumps(question)}\n{WORK}")
    becomes(lambda: told(services, lead), ("Working", "request"))
    until(lambda: is_heard_working(services, lead) and lead.id in services.fleet().remembered)
    go_on(sim, lead, "@say Done for now.")
    becomes(lambda: told(services, lead), ("Needs input", "request"))
    assert until(lambda: journal_of(services, lead))[0].waited == 0
    sim.do(lead.close)
    until(lambda: not services.fleet().remembered[lead.id].asked_at)
    assert told(services, lead) == ("Ready", "result")
    sim.do(lead.load)
    becomes(lambda: told(services, lead), ("Needs input", "request"))


def test_runs_are_left_alone_while_another_daemon_is_connected(serve, sim, tmp_path, data):
    desk = Desk(serve, sim, paseo_ops_data_dir=data)
    blocked, busy = desk.reaches(desk.launch(BLOCKED), "blocked"), desk.reaches(desk.launch(WORK), "working")
    desk.stop()
    with Simulator(tmp_path / "other") as other:
        away = Desk(serve, other, paseo_ops_data_dir=data)
        away.settle()
        away.services.janitor.sweep()
        assert [away.now(todo) for todo in (blocked, busy)] == [blocked, busy]
        away.stop()
    desk.start()
    until(lambda: is_heard_working(desk.services, desk.agent(busy)))
    go_on(sim, desk.agent(busy), DONE)
    desk.reaches(busy, "delivered", 1)
    assert desk.now(blocked) == blocked


def test_a_todo_that_waits_on_a_request_still_does_while_the_daemon_is_away(serve, sim):
    desk = Desk(serve, sim)
    todo = desk.reaches(desk.launch("@ask ls"), "working")
    until(lambda: todo.run.agent_id in desk.services.fleet().remembered)
    desk.stop()
    sim.go_away()
    fleet = serve(sim, connected=False).snapshot()
    assert effective_status(fleet, fleet.todos[todo.id].run).status == "waiting"


def test_no_snapshot_shows_a_stop_as_a_result_if_the_turn_was_heard_whole(sim, services, monkeypatch):
    monkeypatch.setattr(turn_recorder, "BACKLOG_TIMEOUT", 20)
    lead, shown_as, commands = add(sim), set(), services.actions.agents.commands
    until(lambda: lead.id in services.stored.journal.bookmarks and lead.id in services.fleet().states)
    commands.send(lead.id, WORK)
    until(lambda: is_heard_working(services, lead))
    services.publisher.listeners.add(lambda: shown_as.add(services.fleet().states[lead.id]))
    with services.database.writing():  # The follower's write waits for this.
        commands.stop(lead.id)
        until(lambda: not services.client.view.agents[lead.id].running)
        racing = in_background(services.publisher.publish)
        wait([racing], 0.1)
    assert racing.result().fleet.states[lead.id] == State.IDLE
    assert State.READY not in shown_as


def test_with_a_full_disk_a_close_is_still_told_from_a_restart_and_written_later(sim, services):
    other, lead = working(sim, services), working(sim, services)
    with full_journal(services):
        go_on(sim, other, "@say Done.")
        until(lambda: services.database.problem)
        sim.do(lead.close)
        until(lambda: lead.id in {turn.agent_id for turn in services._turn_recorder._unwritten})
        restart(sim, services)
    add(sim, "Next")
    becomes(lambda: [outcomes(services, each) for each in (other, lead)], [["completed"], ["stopped"]])


def test_only_so_many_turns_wait_for_a_full_disk_and_the_rest_are_read_from_history(sim, services, monkeypatch):
    monkeypatch.setattr(turn_recorder, "MAX_UNWRITTEN", 2)
    lead, slow = working(sim, services), working(sim, services)
    go_on(sim, lead, "@say Turn 0.")
    until(lambda: outcomes(services, lead))
    with full_journal(services):
        for number in range(1, 6):
            tell(sim, lead, f"@say Turn {number}.")
            until(lambda: lead.record["status"] == "idle")
            becomes(lambda: len(services._turn_recorder._unwritten), min(number, 2))
        new = add(sim, "New", script="@fail quota")
        becomes(lambda: told(services, new), ("Failed", "failure"))
        assert len(services._turn_recorder._unwritten) == 2
    go_on(sim, slow, "@say Done.")
    said = [f"Turn {number}." for number in range(6)]
    becomes(lambda: [turn.last_message for turn in journal_of(services, lead)], said)
    becomes(lambda: [turn.last_message for turn in journal_of(services, slow)], ["Done."])
    becomes(lambda: outcomes(services, new), ["failed"])
    tell(sim, lead, "@say Heard again.")
    becomes(lambda: outcomes(services, lead), [*["completed"] * 3, *["unknown"] * 3, "completed"])
