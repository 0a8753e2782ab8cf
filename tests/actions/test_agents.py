import pytest

from paseo_ops.actions.agents import ALREADY_ANSWERED
from paseo_ops.actions.runner import ActionOutcome
from paseo_ops.crew.tree import preview_archive
from paseo_ops.daemon.client import Timing
from paseo_ops.daemon.permission import answers, decision
from paseo_ops.todos.prompts import MAX_MESSAGE
from tests.support.acting import OPERATOR, VIEWER, do
from tests.support.fleets import add, shown, tell
from tests.support.turns import journal_of
from tests.support.waiting import until

LOOKS = {
    "agent.timeline.set_subscription.request",
    "fetch_agents_request",
    "fetch_workspaces_request",
    "fetch_agent_request",
    "fetch_agent_timeline_request",
}
QUESTION = '@request {"kind": "question", "input": {"questions": [{"header": "Region", "question": "Where?"}]}}'


@pytest.fixture
def actions(services):
    return services.actions.agents


@pytest.fixture
def refused(services, sim):
    """Runs an action that must be refused with nothing sent, and returns the reason."""

    def run(action, actor=OPERATOR):
        before = sim.requests.copy()
        outcome = services.runner.run(actor, action)
        assert (outcome.status, set(sim.requests - before) - LOOKS) == ("refused", set()), outcome
        return outcome.message

    return run


def asking(services, simulated):
    as_shown = shown(services, simulated, lambda agent: agent.pending_permissions)
    return as_shown, as_shown.pending_permissions[0]


def since_you_looked(cause):
    return f"The agent {cause} since you looked. Nothing was done: look again."


def test_an_answer_carries_the_chosen_action_and_the_log_does_not_carry_the_command(sim, services, actions):
    lead = add(sim, script="@ask deploy --token sesame")
    as_shown, request = asking(services, lead)
    action = actions.answer(as_shown, request, decision(False, request.actions[2]), "Reject")
    assert do(services, action) == "Answered: Reject."
    assert lead.responses == [{"behavior": "deny", "selectedActionId": "no"}]
    assert "sesame" not in action.verb + action.target


def test_a_request_that_is_replaced_while_its_dialog_is_open_gets_no_answer(sim, services, actions, refused):
    lead = add(sim, script="@ask ls")
    as_shown, request = asking(services, lead)
    allow = actions.answer(as_shown, request, decision(True), "Allow")
    sim.do(lead.update, pendingPermissions=[{**lead.record["pendingPermissions"][0], "detail": {"command": "rm x"}}])
    assert refused(allow) == "The request has changed since you looked. Nothing was sent: look again."
    tell(sim, lead, "@ask ls")
    shown(services, lead, lambda agent: [each for each in agent.pending_permissions if each.id != request.id])
    assert do(services, allow) == ALREADY_ANSWERED
    assert sim.requests["agent_permission_response"] == 0


def test_two_people_who_answer_at_once_send_one_answer(sim, services, actions):
    lead = add(sim, script="@ask ls\n@ask rm x")
    as_shown, request = asking(services, lead)
    futures = [
        services.runner.submit(OPERATOR, token, [actions.answer(as_shown, request, decision(True), "Allow")])[0]
        for token in ("one", "other")
    ]
    assert {each.result(20) for each in futures} == {
        ActionOutcome("done", "Answered: Allow."),
        ActionOutcome("done", ALREADY_ANSWERED),
    }
    assert (sim.requests["agent_permission_response"], lead.responses) == (1, [{"behavior": "allow"}])


def test_a_question_takes_its_answers_and_never_a_bare_allow(sim, services, actions, refused):
    lead = add(sim, script=QUESTION)
    as_shown, request = asking(services, lead)
    assert refused(actions.answer(as_shown, request, decision(True), "Allow")).startswith(
        "A question needs its answers"
    )
    do(services, actions.answer(as_shown, request, answers(request, {"Region": ["EU"]}), "EU"))
    assert [each["updatedInput"]["answers"] for each in lead.responses] == [{"Region": "EU"}]


def test_a_nudge_needs_an_operator_and_a_message_and_resumes_a_closed_agent(sim, services, actions, refused):
    lead = add(sim, status="closed")
    as_shown = shown(services, lead)
    assert refused(actions.nudge(as_shown, "Go on"), VIEWER).startswith("A viewer can only look.")
    assert refused(actions.nudge(as_shown, " \n")) == "Write a message first."
    assert refused(actions.nudge(as_shown, "x" * (MAX_MESSAGE + 1))) == "A message can have at most 200,000 characters."
    assert do(services, actions.nudge(as_shown, "Go on")) == "Message sent."
    assert (lead.loads, lead.rows[0]["item"]["text"]) == (1, "Go on")


@pytest.mark.parametrize("modern", [False, True])
def test_a_turn_that_starts_after_the_daemon_gave_up_on_it_is_never_called_a_failure(simulate, serve, modern):
    services = serve(sim := simulate(modern=modern), Timing(request=1.5))
    for delay, script, status in ((0.5, "@sleep 60", "done"), (1e-6, "@say ok", "done"), (60, "@say ok", "unknown")):
        sim.world.late_start = delay
        nudge = services.actions.agents.nudge(shown(services, add(sim)), script)
        assert services.runner.run(OPERATOR, nudge).status == status
    assert sim.requests["send_agent_message_request"] == 3


@pytest.mark.parametrize("provider", ["codex", "claude"])
def test_a_nudge_to_a_failed_agent_says_whether_its_provider_started(sim, services, actions, provider):
    lead = add(sim, config={"provider": provider}, script="@fail broken")
    sim.world.start_error = "spawn ENOENT"
    nudge = actions.nudge(shown(services, lead, lambda agent: agent.last_error), "Go on")
    assert services.runner.run(OPERATOR, nudge) == ActionOutcome("failed", "spawn ENOENT")
    sim.world.start_error = None
    assert do(services, actions.nudge(shown(services, lead), "Go on")) == "Message sent."


def test_a_nudge_is_refused_after_anything_that_it_would_cut_off_or_undo(sim, services, actions, refused):
    changes = {
        since_you_looked("has been archived"): sim.world.archive,
        since_you_looked("has asked for something"): lambda each: each.update(pendingPermissions=[{"id": "p"}]),
        since_you_looked("has been sent another message"): lambda each: sim.world.message(each, "@say done"),
        since_you_looked("has started working"): lambda each: each.update(status="running"),
        since_you_looked("has been closed"): lambda each: each.close(),
        "The agent no longer exists.": lambda each: sim.world.agents.pop(each.id),
    }
    agents = [add(sim) for _ in changes]
    for simulated, (reason, change) in zip(agents, changes.items(), strict=True):
        nudge = actions.nudge(shown(services, simulated), "Go on")
        sim.do(change, simulated)
        assert refused(nudge) == reason


def test_a_nudge_cancels_the_request_that_was_seen_but_not_the_work_after_its_answer(sim, services, actions, refused):
    waiting, answered = add(sim, script="@ask ls"), add(sim, script="@ask ls\n@sleep 60")
    do(services, actions.nudge(asking(services, waiting)[0], "Skip that"))
    assert (waiting.record["pendingPermissions"], waiting.responses) == ([], [])
    as_shown, request = asking(services, answered)
    sim.do(answered.answer, request.id, decision(True))
    assert refused(actions.nudge(as_shown, "Skip that")) == since_you_looked("has started working")


def test_a_redirect_and_a_stop_reach_only_the_turn_that_was_seen(sim, services, actions, refused):
    lead = add(sim, script="@sleep 60")
    first = shown(services, lead, lambda agent: agent.status == "running")
    assert do(services, actions.redirect(first, "@sleep 61", steer=True)) == "Message sent."
    for late in (actions.redirect(first, "No, this", steer=False), actions.stop(first)):
        assert refused(late) == since_you_looked("has been sent another message")
    second = shown(services, lead, lambda agent: agent.last_user_message_at > first.last_user_message_at)
    assert do(services, actions.stop(second)) == "Stopped."
    assert lead.record["status"] == "idle"
    assert refused(actions.stop(second)) == "Its turn has already ended."


def test_only_a_child_is_detached_and_only_once(sim, services, actions, refused):
    lead = add(sim)
    child = add(sim, "Child", lead, labels={"team": "red"})
    detach = actions.detach(shown(services, child))
    assert do(services, detach) == "Detached."
    assert child.record["labels"] == {"team": "red"}
    assert refused(detach) == refused(actions.detach(shown(services, lead))) == "It is no longer that agent's child."


def test_an_archive_does_what_its_preview_said_or_nothing(sim, services, actions, refused):
    lead = add(sim)
    child, foreign = add(sim, "Child", lead), add(sim, "Foreign", lead, "billing")
    shown(services, foreign)

    def archive():
        return actions.archive(preview_archive(shown(services, lead), services.fleet().agents.values()))

    before_work = archive()
    tell(sim, child, "@sleep 60")
    shown(services, child, lambda agent: agent.running)
    assert refused(before_work) == "Its crew has changed since you looked. Nothing was archived: look again."
    assert do(services, archive()) == "Archived 2 agents."
    assert [bool(each.record["archivedAt"]) for each in (lead, child, foreign)] == [True, True, False]
    assert foreign.record["labels"] == {}


def test_a_reload_repairs_a_dead_agent_but_not_one_that_stirred(sim, services, actions, refused):
    dead, stirring = add(sim, script="@sleep 60"), add(sim, script="@sleep 60")
    sim.restart(crash=True)
    seen_dead, seen_stirring = (shown(services, each, lambda agent: not agent.loaded) for each in (dead, stirring))
    assert do(services, actions.reload(seen_dead)) == "Reloaded. Nudge it to carry on."
    assert (dead.loaded, dead.record["status"]) == (True, "idle")
    sim.do(stirring.update)
    assert refused(actions.reload(seen_stirring)).startswith("It has shown signs of life since you looked.")


def test_reading_messages_wakes_nobody_until_someone_asks_for_that(sim, services, actions):
    lead = add(sim, script="@say All done")
    stale = shown(services, lead, lambda agent: agent.requires_attention)
    until(lambda: journal_of(services, lead))  # A close in the middle of the follower's read is undone.
    sim.do(lead.close)
    assert (services.lookups.conversations.read(lead.id), lead.loads) == (None, 1)
    assert do(services, actions.wake(stale)) == "Started."
    conversation = until(lambda: services.lookups.conversations.read(lead.id))
    assert [step.item.text for step in conversation.steps] == ["@say All done", "All done"]


def test_with_the_daemon_away_an_action_fails_plainly(sim, services, actions):
    nudge = actions.nudge(shown(services, add(sim)), "Go on")
    sim.go_away()
    until(lambda: not services.fleet().daemon.connected)
    assert services.runner.run(OPERATOR, nudge) == ActionOutcome("failed", "The daemon is not connected.")
