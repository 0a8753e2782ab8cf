"""A run's status while the server watches."""

import pytest

from tests.support.launching import BLOCKED, DONE, WORK, Desk
from tests.support.waiting import until


def hears(desk, todo, text):
    until(lambda: desk.agent(todo).rows[-1]["item"].get("text") == text)


@pytest.mark.parametrize("modern", [False, True])
def test_a_done_completes_the_todo_and_leaves_a_card_that_survives_a_restart(serve, simulate, modern):
    desk = Desk(serve, simulate(modern=modern))
    todo = desk.launch("@say TODO-SUBTASK: Schema\n@tool psql\n@say TODO-SUBTASK-DONE: schema\\n**TODO-STATUS: DONE**")
    todo = desk.reaches(todo, "delivered")
    assert (todo.done, [(each.title, each.source) for each in todo.subtasks]) == (True, [("Schema", "agent")])
    desk.restart()
    desk.settle()
    [card] = desk.cards(todo)
    assert (card.outcome, card.line) == ("delivered", "**TODO-STATUS: DONE**")
    assert card.changes == ("Added: Schema", "Ticked: Schema")
    assert card.reply == "TODO-SUBTASK: Schema\nTODO-SUBTASK-DONE: schema\n**TODO-STATUS: DONE**"
    assert desk.now(todo) == todo


def test_each_turn_from_paseos_own_app_sets_the_status(desk):
    todo = desk.launch("@say Which currency?")
    assert desk.reaches(todo, "waiting", 1).run.note is None
    steps = [
        (BLOCKED, "blocked", "no key"),
        ("@fail quota", "failed", "quota"),
        (f"{DONE}\n@tool t\n@say Hm.", "waiting", None),
    ]
    for turns, (script, status, note) in enumerate(steps, 2):
        desk.tell(desk.agent(todo), script)
        assert desk.reaches(todo, status, turns).run.note == note
    lines = [card.line for card in desk.cards(todo)]
    assert lines == ["No status line", "TODO-STATUS: BLOCKED: no key", "quota", "No status line"]
    assert not desk.now(todo).done


def test_a_briefing_adds_subtasks_but_no_status_and_a_message_from_paseo_ends_it(desk):
    todo = desk.reaches(desk.launch("@say TODO-SUBTASK-DONE: Read\\nTODO-STATUS: DONE", briefing=True), "waiting", 1)
    assert (todo.run.briefing, todo.done, [each.title for each in todo.subtasks]) == (True, False, ["Read"])
    desk.tell(desk.agent(todo), WORK)
    assert not desk.reaches(todo, "working").run.briefing


def test_a_cancelled_turn_changes_nothing_whatever_it_said(desk, sim):
    todo = desk.launch(f"@say TODO-SUBTASK: Docs\n@tool t\n{DONE}\n{WORK}")
    hears(desk, todo, "TODO-STATUS: DONE")
    sim.do(desk.agent(todo).stop)
    todo = desk.reaches(todo, "stopped", 1)
    assert (todo.done, todo.subtasks, desk.cards(todo)[0].line) == (False, (), "The turn was cancelled")


def test_an_interrupting_message_stops_one_turn_and_the_next_decides(desk):
    todo = desk.launch(f"{DONE}\n{WORK}")
    hears(desk, todo, "TODO-STATUS: DONE")
    desk.tell(desk.agent(todo), BLOCKED)
    desk.reaches(todo, "blocked", 2)
    assert desk.outcomes(todo) == ["stopped", "blocked"]


def test_a_delivery_with_subtasks_open_is_done_when_the_last_is_ticked(desk):
    todo = desk.reaches(desk.launch("@say TODO-SUBTASK: a\\nTODO-SUBTASK: b\\nTODO-STATUS: DONE"), "partial")
    desk.tell(desk.agent(todo), "@say TODO-SUBTASK-DONE: a")
    todo = desk.reaches(todo, "partial", 2)
    assert not todo.done
    desk.do(desk.services.actions.todos.tick(todo, todo.subtasks[1].id, True))
    assert desk.reaches(todo, "delivered").done


def test_a_later_chat_a_close_and_an_archive_do_not_undo_a_delivery(desk, sim):
    delivered = desk.reaches(desk.launch(DONE), "delivered")
    desk.tell(desk.agent(delivered), "@say You are welcome.")
    desk.reaches(delivered, "delivered", 2)
    sim.do(sim.world.archive, desk.agent(delivered))
    desk.settle()
    assert desk.reaches(delivered, "delivered", 2).completed_at == delivered.completed_at


def test_an_agent_that_is_closed_has_not_failed_and_is_not_woken(desk, sim):
    resting, working = desk.reaches(desk.launch(BLOCKED), "blocked"), desk.launch(f"{DONE}\n{WORK}")
    hears(desk, working, "TODO-STATUS: DONE")
    for todo in (resting, working):
        sim.do(desk.agent(todo).close)
    assert not desk.reaches(working, "stopped", 1).done
    desk.settle()
    assert [(desk.now(todo).run.status, desk.agent(todo).loaded) for todo in (resting, working)] == [
        ("blocked", False),
        ("stopped", False),
    ]


@pytest.mark.parametrize("script", [BLOCKED, WORK])
def test_an_archived_agent_archives_its_run(desk, sim, script):
    todo = desk.reaches(desk.launch(script), "working" if script == WORK else "blocked")
    sim.do(sim.world.archive, desk.agent(todo))
    assert not desk.reaches(todo, "archived", 1).done


def test_only_the_newest_run_decides(desk):
    todo = desk.reaches(desk.launch("@say Which?"), "waiting", 1)
    older = desk.agent(todo)
    desk.reaches(desk.launch(BLOCKED, todo), "blocked")
    desk.tell(older, "@say TODO-SUBTASK: Stale\\nTODO-STATUS: DONE")
    until(lambda: desk.now(todo).runs[0].cursor.turns == 2)
    todo = desk.now(todo)
    assert ([run.status for run in todo.runs], todo.done, todo.subtasks) == (["delivered", "blocked"], False, ())


def test_a_turn_under_way_does_not_undo_a_persons_tick(desk, sim):
    todo = desk.launch("@ask ls\n@say TODO-SUBTASK: More\\nTODO-STATUS: BLOCKED: no key")
    request = desk.mirrored(todo, lambda agent: agent.pending_permissions).pending_permissions[0]
    desk.do(desk.services.actions.todos.complete(desk.reaches(todo, "working")))
    sim.do(desk.agent(todo).answer, request.id, {"behavior": "allow"})
    todo = desk.reaches(todo, "blocked", 1)
    assert (todo.done, todo.subtasks) == (True, ())


def test_a_turn_that_cannot_be_stored_is_read_from_history_once_it_can(desk, monkeypatch, caplog):
    monkeypatch.setattr("paseo_ops.loop.RETRY_SECONDS", 0.05)
    todo = desk.reaches(desk.launch("@say Which?"), "waiting", 1)
    desk.tell(desk.agent(todo), WORK)
    desk.reaches(todo, "working")
    file = desk.services.todos.file
    file.unlink()
    file.mkdir()  # Nothing can be renamed over a folder, even by root.
    desk.tell(desk.agent(todo), DONE)
    until(lambda: "run-tracker" in caplog.text)
    file.rmdir()
    assert desk.reaches(todo, "delivered", 3).done
    assert desk.outcomes(todo) == ["waiting", "stopped", "delivered"]
