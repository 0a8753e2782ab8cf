"""What a person is told of their answer, with each kind of daemon and provider."""

import json

import pytest

from paseo_ops.actions.agents import ALREADY_ANSWERED, DROPPED
from paseo_ops.actions.runner import ActionOutcome
from paseo_ops.daemon.client import Timing
from paseo_ops.daemon.permission import answers, decision
from paseo_ops.demo.requests.agents import resolve
from tests.support.acting import OPERATOR, do, refusal
from tests.support.fleets import add, restart, shown
from tests.support.waiting import until

ANSWER = "agent_permission_response"
SECRET = "deploy --token sesame"
ALLOWED_FIRST = "Someone else allowed it first, so it was not denied. Stop the agent if it must not go ahead."
DENIED_FIRST = "It was denied or withdrawn first, so it was not allowed."


@pytest.fixture(params=["legacy", "owned"])
def sim(request, simulate):
    return simulate(modern=request.param == "owned")


def asking(sim, services, provider="scripted", **request):
    """A simulated agent, its request, and a function that makes the action of answering it."""
    script = f"@request {json.dumps({'provider': provider, 'kind': 'tool', **request})}\n@sleep 60"
    simulated = add(sim, script=script, config={"provider": provider})
    as_shown = shown(services, simulated, lambda agent: agent.pending_permissions)
    services.client.follow([simulated.id])
    [pending] = as_shown.pending_permissions
    return simulated, pending, lambda response: services.actions.agents.answer(as_shown, pending, response, "Mine")


def test_an_answer_to_opencode_is_confirmed_without_waiting_for_a_broadcast(sim, serve):
    services = serve(sim, Timing(request=2))
    simulated, _, answer = asking(sim, services, "opencode")
    assert do(services, answer(decision(True))) == "Answered: Mine."
    assert simulated.responses == [decision(True)]


@pytest.mark.parametrize(("name", "verb"), [("execute", "Answer execute request"), (SECRET, "Answer tool request")])
def test_the_log_names_a_tool_and_never_its_command(sim, serve, name, verb):
    services = serve(sim)
    _, _, answer = asking(sim, services, name=name, title=SECRET)
    do(services, answer(decision(True)))
    [(_, entry)] = services.stored.activity.search("", 10)
    assert entry.verb == verb
    assert SECRET not in str(entry)


def test_an_answer_that_the_daemon_sits_on_is_not_confirmed(sim, serve):
    services = serve(sim, Timing(request=1))
    simulated, _, answer = asking(sim, services)
    sim.overtaking[ANSWER] = lambda: setattr(simulated, "answer", lambda *_: False)
    sim.unanswered.add(ANSWER)
    assert services.runner.run(OPERATOR, answer(decision(True))).status == "unknown"


def test_whoever_answers_second_is_told_what_really_happened(sim, services):
    told = {
        (True, False): ActionOutcome("refused", ALLOWED_FIRST),
        (False, True): ActionOutcome("refused", DENIED_FIRST),
        (True, True): ActionOutcome("done", ALREADY_ANSWERED),
    }
    for (theirs, mine), outcome in told.items():
        for in_flight in (True, False):
            simulated, request, answer = asking(sim, services)
            response = {**decision(theirs), "selectedActionId": "theirs"}

            def first(simulated=simulated, request=request, response=response):
                resolve(sim.world, simulated, request.id, response)

            if in_flight:
                sim.overtaking[ANSWER] = first
            else:
                sim.do(first)
                until(lambda ids=(simulated.id, request.id): services.client.resolutions.behavior(*ids))
            assert services.runner.run(OPERATOR, answer(decision(mine))) == outcome
            assert simulated.responses == [response]


def test_a_second_tab_is_told_how_the_first_answered_opencode(sim, services):
    _, _, answer = asking(sim, services, "opencode")
    do(services, answer(decision(True)))
    assert refusal(services, answer(decision(False))) == ALLOWED_FIRST


def test_a_reason_is_delivered_or_not_taken(sim, services):
    denial = decision(False, reason="Not now")
    for provider in ("claude", "opencode"):
        simulated, _, answer = asking(sim, services, provider, input={"command": "ls"})
        do(services, answer(denial))
        assert simulated.responses == [denial]
    # The last is OpenCode 2, whose requests have no input.
    for provider, fields in (("acp", {}), ("codex", {"input": {"command": "ls"}}), ("opencode", {})):
        simulated, request, answer = asking(sim, services, provider, **fields)
        assert not request.takes_reason
        assert refusal(services, answer(denial)).startswith("This provider would not get the reason.")
        assert simulated.responses == []


def test_opencode_2_gets_a_list_where_several_may_be_chosen(sim, services):
    options = [{"label": "EU, west", "value": "eu"}, {"label": "US", "value": "us"}]
    form = [
        {"header": header, "question": "Where?", "options": options, "multiple": multiple}
        for header, multiple in (("Deploy", True), ("Build", False))
    ]
    simulated, request, answer = asking(sim, services, "opencode", kind="question", input={"questions": form})
    assert [question.multi_select for question in request.questions] == [True, False]
    do(services, answer(answers(request, {"Deploy": ["EU, west", "US"], "Build": ["US"]})))
    assert simulated.responses[0]["updatedInput"]["answers"] == {"Deploy": ["EU, west", "US"], "Build": "US"}


def test_a_request_that_a_restart_dropped_is_not_called_answered(sim, services):
    *_, answer = asking(sim, services)
    restart(sim, services)
    assert refusal(services, answer(decision(True))) == DROPPED
