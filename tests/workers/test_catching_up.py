"""A run's status after the server or the daemon was away."""

import asyncio
import json
from datetime import timedelta

import pytest

from paseo_ops import clock
from paseo_ops.demo import records
from paseo_ops.todos.transfer import plugin_file
from paseo_ops.workers import turn_recorder
from paseo_ops.workers.turn_recorder import HISTORY_PAGE
from tests.support.fleets import add, allow, restart
from tests.support.launching import BLOCKED, DONE, WORK
from tests.support.samples import PLUGIN_TODOS
from tests.support.turns import becomes, go_on, is_heard_working, outcomes, told
from tests.support.waiting import until


@pytest.fixture
def todo(desk):
    """Its first turn has been read."""
    return desk.reaches(desk.launch("@say Which?"), "waiting", 1)


def unseen(desk, todo, *scripts, then=lambda agent: None):
    agent = desk.agent(todo)
    desk.stop()
    for script in scripts:
        desk.tell(agent, script)
    desk.sim.do(then, agent)
    desk.start()


def test_missed_turns_are_read_in_order_and_never_again(desk, todo):
    unseen(desk, todo, "@say Which?", "@say TODO-SUBTASK: Docs", "@fail quota", BLOCKED)
    todo = desk.reaches(todo, "blocked", 5)
    desk.do(desk.services.actions.todos.remove_subtask(todo, todo.subtasks[0].id))
    desk.restart()
    desk.settle()
    assert desk.outcomes(todo) == ["waiting", "waiting", "waiting", "failed", "blocked"]
    assert desk.now(todo).subtasks == ()


def test_a_done_from_history_is_only_reported_until_it_is_accepted(desk, todo):
    unseen(desk, todo, DONE)
    todo = desk.reaches(todo, "reported", 2)
    assert not todo.done
    desk.do(desk.services.actions.runs.accept(todo))
    assert desk.reaches(todo, "delivered").done


def test_a_turn_joined_halfway_is_a_delivery_since_its_end_was_seen(desk, todo, sim):
    agent = desk.agent(todo)
    desk.stop()
    sim.do(sim.world.message, agent, f"@say TODO-SUBTASK-DONE: Early\n@tool t\n@ask ls\n{DONE}")
    desk.start()
    desk.reaches(todo, "working")
    allow(sim, agent)
    todo = desk.reaches(todo, "delivered", 2)
    assert (todo.done, [each.title for each in todo.subtasks]) == (True, ["Early"])


def test_a_turn_longer_than_a_page_of_history_is_read_whole(desk, todo):
    unseen(desk, todo, "@say TODO-SUBTASK: Early\n" + "@tool t\n" * 2 * HISTORY_PAGE + BLOCKED)
    assert [each.title for each in desk.reaches(todo, "blocked", 2).subtasks] == ["Early"]


def test_a_briefing_and_its_go_ahead_can_both_be_missed(desk):
    todo = desk.reaches(desk.launch(f"{DONE}\n{WORK}", briefing=True), "working")
    unseen(desk, todo, BLOCKED)
    assert not desk.reaches(todo, "blocked", 2).run.briefing
    assert desk.outcomes(todo) == ["waiting", "blocked"]


@pytest.mark.parametrize("archived", [False, True])
def test_the_result_of_an_agent_that_is_not_loaded_is_unread_until_a_person_asks(desk, todo, sim, archived):
    unseen(desk, todo, DONE, then=sim.world.archive if archived else lambda agent: agent.close())
    desk.reaches(todo, "unread", 1)
    desk.settle()
    assert (desk.agent(todo).loaded, sim.requests["fetch_agent_timeline_request"]) == (False, 0)
    desk.do(desk.services.actions.runs.read_result(todo, desk.mirrored(todo)))
    desk.reaches(todo, "reported", 2)


@pytest.mark.parametrize("restarted", [False, True])
def test_a_turn_that_ends_unseen_before_an_archive_is_unread_and_not_cut_off(desk, sim, restarted):
    todo = desk.reaches(desk.launch(WORK), "working")
    agent = desk.agent(todo)
    until(lambda: is_heard_working(desk.services, agent))
    sim.go_away()
    until(lambda: not desk.services.client.view.connected)
    if restarted:
        desk.stop()
    go_on(sim, agent, f"@sleep 0.2\n{DONE}")
    until(lambda: not agent.turn_id)
    sim.do(sim.world.archive, agent)
    sim.come_back()
    if restarted:
        desk.start()
    desk.reaches(todo, "unread", 0)
    desk.do(desk.services.actions.runs.read_result(todo, desk.mirrored(todo)))
    desk.reaches(todo, "reported", 1)


def test_an_agent_that_closes_between_two_pages_of_its_history_is_not_started_again(desk, todo, sim):
    agent = desk.agent(todo)
    desk.stop()
    desk.tell(agent, "@tool t\n" * 2 * HISTORY_PAGE + BLOCKED)
    sim.overtaking["fetch_agent_timeline_request"] = lambda: asyncio.get_running_loop().call_soon(agent.close)
    desk.start()
    desk.reaches(todo, "unread", 1)
    assert (agent.loaded, sim.requests["fetch_agent_timeline_request"]) == (False, 1)


def test_history_that_is_replaced_between_two_pages_is_read_anew(desk, todo, sim):
    agent = desk.agent(todo)
    desk.stop()
    desk.tell(agent, "@say TODO-SUBTASK: Early")
    desk.tell(agent, "@tool t\n" * (HISTORY_PAGE - 2) + BLOCKED)
    sim.overtaking["fetch_agent_timeline_request"] = lambda: asyncio.get_running_loop().call_soon(agent.timeline.replay)
    desk.start()
    desk.settle()
    assert [each.title for each in desk.reaches(todo, "blocked", 3).subtasks] == ["Early"]


@pytest.mark.parametrize(("script", "news"), [("@say ok", ("Ready", "result")), ("@fail quota", ("Failed", "failure"))])
def test_news_that_ended_unseen_outlasts_a_load_and_a_restart(desk, sim, script, news):
    desk.stop()
    desk.tell(agent := add(sim), script)
    sim.restart()
    desk.start()
    until(lambda: agent.id in desk.services.fleet().remembered and agent.id in desk.services.stored.journal.bookmarks)
    sim.do(agent.load)
    until(lambda: agent.id in desk.services.fleet().latest_turns)
    desk.restart()
    becomes(lambda: told(desk.services, agent), news)


def test_a_dropped_connection_loses_no_turn(desk, todo, sim):
    sim.go_away()
    until(lambda: not desk.services.client.view.connected)
    desk.tell(desk.agent(todo), BLOCKED)
    sim.come_back()
    desk.reaches(todo, "blocked", 2)
    desk.tell(desk.agent(todo), DONE)
    desk.reaches(todo, "delivered", 3)


@pytest.mark.parametrize("crash", [False, True])
def test_a_daemon_restart_repeats_nothing_and_wakes_nobody(desk, todo, sim, crash):
    desk.tell(desk.agent(todo), "@fail quota")
    desk.tell(desk.agent(todo), BLOCKED)
    working = desk.reaches(desk.launch(WORK), "working")
    desk.reaches(todo, "blocked", 3)
    restart(sim, desk.services, crash)
    desk.settle()
    assert desk.now(working).run.status in ("unread", "stopped")
    assert [desk.agent(each).loaded for each in (todo, working)] == [False, False]
    unseen(desk, todo, "@say Still there?")
    desk.reaches(todo, "waiting", 4)
    assert desk.outcomes(todo) == ["waiting", "failed", "blocked", "waiting"]


def test_catching_up_undoes_neither_a_tick_nor_a_reopening(desk, todo):
    reopened = desk.reaches(desk.launch(DONE), "delivered")
    desk.do(desk.services.actions.todos.reopen(reopened))
    desk.do(desk.services.actions.todos.complete(todo))
    unseen(desk, todo, "@say TODO-SUBTASK: More\\nTODO-STATUS: BLOCKED")
    until(lambda: desk.now(todo).run.cursor.turns == 2)
    unseen(desk, reopened, DONE)
    assert not desk.reaches(reopened, "stopped", 2).done
    assert (desk.now(todo).done, desk.now(todo).subtasks) == (True, ())


def test_a_restored_todo_catches_up_on_what_happened_while_it_was_deleted(desk, todo):
    desk.do(desk.services.actions.todos.delete(todo))
    desk.tell(desk.agent(todo), DONE)
    desk.settle()
    assert desk.now(todo).run.cursor.turns == 1
    desk.do(desk.services.actions.todos.restore(desk.now(todo)))
    assert desk.reaches(todo, "delivered", 2).done


def test_a_turn_missed_after_the_daemons_clock_was_set_back_is_read(desk, todo):
    earlier = records.stamp(clock.now() - timedelta(hours=1))
    unseen(desk, todo, BLOCKED, then=lambda agent: agent.update(lastUserMessageAt=earlier))
    desk.reaches(todo, "blocked", 2)


def test_a_run_whose_agent_the_daemon_no_longer_has_is_archived(desk, todo, sim):
    unseen(desk, todo, then=lambda agent: sim.world.agents.pop(agent.id).close())
    assert desk.reaches(todo, "archived").run.note == "The daemon no longer has its agent."


def test_an_imported_run_goes_on_being_tracked_without_its_old_turns(desk, sim):
    desk.stop()
    agent = sim.do(sim.world.add_agent, None, "Imported")
    desk.tell(agent, "@say TODO-SUBTASK: Removed long ago")
    record = json.loads(PLUGIN_TODOS.read_text())["todos"][0]
    record["runs"][0]["agentId"] = agent.id
    file = plugin_file(sim.home)
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({"version": 1, "todos": [record]}).replace("2026-11", "2020-11"))
    long_ago = "2020-11-03T09:30:00.000Z"
    sim.do(agent.update, lastUserMessageAt=long_ago, attentionTimestamp=long_ago)
    sim.do(agent.timeline.replay)
    desk.start()
    desk.do(desk.services.actions.todos.import_plugin(sim.home))
    desk.settle()
    todo = desk.reaches(desk.services.todos.items[record["id"]], "partial", 1)
    desk.tell(agent, "@say TODO-SUBTASK-DONE: add tests")
    todo = desk.reaches(todo, "delivered", 2)
    assert (todo.done, [each.title for each in todo.subtasks]) == (True, ["Schema", "Add tests"])


def test_a_stop_whose_start_was_missed_is_no_result_while_its_history_is_unread_or_after_a_restart(desk, sim):
    desk.stop()
    agent, reads = add(sim, script=f"@say I will look.\n{WORK}"), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(turn_recorder, "catch_up", lambda commands, watch: reads.append(watch))
        desk.start()
        until(lambda: reads)
        sim.do(agent.stop)
        becomes(lambda: told(desk.services, agent), ("Stopped",))
        desk.stop()
    desk.start()
    becomes(lambda: outcomes(desk.services, agent), ["stopped"])


@pytest.mark.parametrize("script", ["", "@say I will look.\n@tool"])
def test_a_turn_that_ended_unseen_before_any_closing_reply_was_stopped(desk, todo, script):
    unseen(desk, todo, f"{script}\n{WORK}", then=lambda agent: agent.stop())
    desk.reaches(todo, "stopped", 2)
    becomes(lambda: told(desk.services, desk.agent(todo)), ("Stopped",))
