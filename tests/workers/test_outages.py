"""The queue, while a provider fails whatever is started on it."""

from dataclasses import replace
from datetime import UTC, timedelta, timezone

import pytest

from paseo_ops.clock import EPOCH
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.demo.session import Failed
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.queue import queue_head
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.model import Launch, Queued, Todo
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Cause, Turn, TurnOutcome
from paseo_ops.views.run_rows import outage_rows
from tests.support.acting import OPERATOR
from tests.support.launching import DONE, PRESET
from tests.support.waiting import until


@pytest.fixture
def desk(desk):
    desk.set(max_running=1)
    return desk


def hour(number):
    return EPOCH + timedelta(hours=number)


def turn(start, cause=None, model="small", **fields):
    outcome = TurnOutcome.FAILED if cause else TurnOutcome.COMPLETED
    return Turn(
        f"{start}", outcome, hour(start), hour(start + 1), cause=cause, provider="scripted", model=model, **fields
    )


def fleet(database, *turns, todos=(), journal=None):
    journal = journal or Journal(database)
    journal.add(turns)
    by_id = {each.id: each for each in todos}
    return Fleet(DaemonView(True), hour(10), todos=by_id, latest_turns=journal.latest, worked_at=journal.worked_at)


@pytest.mark.parametrize(
    ("turns", "held"),
    [
        *(([turn(1, cause)], cause not in (Cause.OVERLOADED, Cause.OTHER)) for cause in Cause),
        ([turn(1, Cause.LIMIT, resets_at=hour(9))], False),
        ([turn(1, Cause.NO_CREDIT), turn(3, Cause.LIMIT, resets_at=hour(9))], True),
        ([turn(1, Cause.LIMIT), turn(3)], False),
        ([turn(1, Cause.LIMIT), turn(1.5)], True),
        ([turn(1, Cause.LIMIT), turn(3), replace(turn(3), outcome=TurnOutcome.STOPPED)], False),
        ([turn(-24 * 91, Cause.BAD_KEY)], False),
        ([turn(1, Cause.LIMIT), turn(3, model="large")], True),
    ],
)
def test_only_a_lasting_failure_holds_and_only_until_it_is_known_to_be_over(database, turns, held):
    assert bool(outages(fleet(database, *turns))) == held


@pytest.mark.parametrize("let_go", [Journal.shelve, Journal.forget])
def test_an_outage_does_not_come_back_when_the_agent_that_ended_it_is_gone(database, let_go):
    journal = Journal(database)
    journal.add([turn(1, Cause.NO_CREDIT), worked := turn(3)])
    let_go(journal, {worked.agent_id})
    assert [outages(fleet(database, journal=each)) for each in (journal, Journal(database))] == [{}, {}]


def test_another_providers_todo_passes_and_the_reset_is_in_the_readers_zone(database):
    def queued(order, provider):
        launch = Launch(preset=PRESET.model_copy(update={"provider": provider}), directory="/srv", prompt="Go")
        return Todo(title=provider, order=order, queued=Queued(launch=launch, by="Ada"))

    now = fleet(database, turn(1, Cause.LIMIT, resets_at=hour(11)), todos=[queued(1, "scripted"), queued(2, "other")])
    [row] = outage_rows(now, timezone(timedelta(hours=2)))
    assert (queue_head(now).title, row.facts) == (
        "other",
        ("1 todo waits until Thu 01 Jan, 13:00, or until you resume",),
    )


def test_one_outage_costs_one_todo_also_across_a_restart_and_each_resume_one_more(desk):
    broke = "@fail 402 Credit balance is too low"
    *_, c = desk.enqueue(a=broke, b=broke, c=DONE)
    for started in (["a"], ["a", "b"]):
        desk.reaches(next(todo for todo in desk.services.todos.items.values() if todo.title == started[-1]), "failed")
        desk.restart()
        now = desk.services.snapshot()
        [row] = outage_rows(now, UTC)
        assert (row.title, queue_head(now), desk.launched()) == ("scripted has no credit", None, started)
        desk.do(desk.services.actions.settings.resume_provider("scripted", row.at))
    desk.reaches(c, "delivered")


@pytest.mark.parametrize("step", ["add_agent", "message"])
def test_a_provider_that_refuses_the_launch_itself_costs_one_todo_too(desk, monkeypatch, step):
    def refuse(*arguments, **options):
        raise Failed("Authentication required")

    with monkeypatch.context() as patch:
        patch.setattr(desk.sim.world, step, refuse)
        a, b = desk.enqueue(a=DONE, b=DONE)
        desk.reaches(a, "failed")
        desk.restart()
        [row] = outage_rows(desk.services.snapshot(), UTC)
    assert (row.title, desk.now(b).runs) == ("scripted was refused its key", ())
    desk.do(desk.services.actions.settings.resume_provider("scripted", row.at))
    desk.reaches(b, "delivered")


def test_launches_that_are_refused_for_any_other_cause_cost_two_todos_and_each_resume_one_more(desk):
    [provider] = desk.sim.world.providers
    provider["enabled"] = False
    _, b, c, d = desk.enqueue(a=DONE, b=DONE, c=DONE, d=DONE)
    for last, held in ((b, "2 todos wait"), (c, "1 todo waits")):
        desk.reaches(last, "failed")
        desk.restart()
        [row] = outage_rows(desk.services.snapshot(), UTC)
        assert (row.title, row.facts) == ("scripted keeps refusing launches", (f"{held} until you resume",))
        assert "is disabled" in row.notes[0].text
        provider["enabled"] = last is c
        desk.do(desk.services.actions.settings.resume_provider("scripted", row.at))
    desk.reaches(d, "delivered")


def test_a_launch_that_fails_before_it_reaches_the_provider_holds_nothing(desk):
    todo, missing = desk.add(), str(desk.project / "oauth")
    launch = desk.services.actions.launcher.launch(todo, desk.options(DONE, directory=missing))
    assert "oauth" in desk.services.runner.run(OPERATOR, launch).message
    assert not outages(desk.services.snapshot())


def test_the_queue_goes_on_by_itself_at_the_reset(desk):
    a, b = desk.enqueue(a="@fail 429 Rate limit. Please try again in 1.5s.", b=DONE)
    failed = until(lambda: desk.now(a).run and desk.services.snapshot().latest_turns.get(desk.now(a).run.agent_id))
    assert desk.reaches(b, "delivered").run.started_at >= failed.resets_at
