"""What a person does about a run."""

import pytest

from paseo_ops.fleet.progress import todo_status
from paseo_ops.todos import prompts
from paseo_ops.views import run_rows
from tests.support.launching import BLOCKED, DONE, WORK, Desk
from tests.support.waiting import until


@pytest.fixture
def desk(serve, sim):
    sim.world.improvise = lambda prompt: DONE
    return Desk(serve, sim)


def message(desk, todo, text):
    return desk.services.actions.runs.message(todo, desk.mirrored(todo), "Reply", text)


def test_the_go_ahead_is_sent_once_from_two_browsers_and_ends_the_briefing(desk):
    todo = desk.reaches(desk.launch("@say Which currency?", briefing=True), "waiting", 1)
    assert desk.cards(todo)[0].reply == "Which currency?"
    desk.mirrored(todo, lambda agent: agent.requires_attention)
    first, second = (message(desk, todo, prompts.go_ahead("EUR")) for _ in range(2))
    desk.do(first)
    assert desk.refusal(second).startswith("The agent has been sent another message")
    assert not desk.reaches(todo, "delivered", 2).run.briefing
    assert desk.prompts(todo)[1:] == [f"EUR\n\n{prompts.GO_AHEAD}"]


def test_a_briefing_goes_on_through_replies_a_failure_and_a_restart_until_the_go_ahead(desk, sim):
    def labels():
        return {each.label for each in run_rows.buttons(desk.services.snapshot(), desk.now(todo), desk.now(todo).run)}

    def say(text, turns, status, plans):
        agent = desk.mirrored(todo, lambda agent: not agent.running and desk.services.snapshot().turn_of(agent))
        desk.do(desk.services.actions.runs.message(todo, agent, "Reply", text, plans))
        return desk.reaches(todo, status, turns)

    todo = desk.reaches(desk.launch("@fail boom", briefing=True), "failed", 1)
    desk.mirrored(todo)
    assert labels() & {"Go ahead", "Reply"} == {"Reply"}
    desk.tell(desk.agent(todo), "Continue")
    assert desk.reaches(todo, "waiting", 2).run.briefing
    desk.restart()
    assert say(prompts.keep_planning("And refunds?"), 3, "waiting", plans=True).run.briefing
    desk.mirrored(todo)
    assert "Go ahead" in labels()
    assert say(prompts.go_ahead(""), 4, "delivered", plans=False).done


def test_a_review_shows_while_it_runs_and_when_it_has_crashed(desk):
    def shows(label, status):
        def now():
            fleet = desk.services.snapshot()
            return run_rows.badge(fleet, fleet.todos[todo.id].run).label, todo_status(fleet, fleet.todos[todo.id])

        until(lambda: now() == (label, status))

    todo = desk.reaches(desk.launch(DONE), "delivered")
    desk.tell(desk.agent(todo), WORK)
    shows("Working", "running")
    desk.tell(desk.agent(todo), "@fail boom")
    shows("Delivered, then failed", "done")
    desk.tell(desk.agent(todo), DONE)
    shows("Delivered", "done")


def test_a_review_can_find_a_gap_and_report_again(desk, sim):
    todo = desk.reaches(desk.launch(DONE), "delivered")
    desk.mirrored(todo, lambda agent: agent.requires_attention)
    sim.world.improvise = lambda prompt: "@say TODO-SUBTASK: Refunds\\nTODO-STATUS: DONE"
    desk.do(message(desk, todo, prompts.render("review_template", todo, desk.services.settings.current)))
    assert not desk.reaches(todo, "partial", 2).done


@pytest.mark.parametrize("archived", [False, True])
def test_resume_revives_the_agents_own_session(desk, sim, archived):
    todo = desk.reaches(desk.launch(BLOCKED), "blocked")
    agent = desk.agent(todo)
    sim.do(lambda: sim.world.archive(agent) if archived else agent.close())
    desk.mirrored(todo, lambda agent: not agent.loaded)
    desk.reaches(todo, "archived" if archived else "blocked")
    sim.world.improvise = lambda prompt: "@say The schema is done."
    desk.do(message(desk, todo, prompts.RECAP))
    assert len(desk.reaches(todo, "waiting", 2).runs) == len(sim.world.agents) == 1
    assert (desk.prompts(todo), agent.record["archivedAt"]) == ([BLOCKED, prompts.RECAP], None)


def test_a_reopened_delivery_stays_open_until_a_new_turn_delivers(desk):
    todo = desk.reaches(desk.launch(DONE), "delivered")
    desk.do(desk.services.actions.todos.reopen(todo))
    desk.settle()
    assert (desk.now(todo).done, desk.now(todo).run.note) == (False, "Reopened by Ada")
    desk.do(message(desk, todo, "Refunds are missing."))
    assert desk.reaches(todo, "delivered", 2).done


def test_setting_aside_touches_no_agent_and_is_refused_once_the_run_has_moved_on(desk):
    as_shown = desk.reaches(desk.launch("@say Which?"), "waiting", 1)
    desk.tell(desk.agent(as_shown), BLOCKED)
    todo, actions = desk.reaches(as_shown, "blocked"), desk.services.actions.runs
    for action in (actions.set_aside(as_shown), actions.accept(as_shown)):
        assert desk.refusal(action) == "The run has moved on since you looked. Look again."
    desk.do(actions.set_aside(todo))
    desk.restart()
    desk.settle()
    assert (desk.reaches(todo, "stopped", 2).run.note, desk.agent(todo).loaded) == ("Set aside by Ada", True)
