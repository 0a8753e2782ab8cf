import pytest

from paseo_ops.actions.agents import PLAN_GONE, REVISE_THE_PLAN
from paseo_ops.demo.stories import ask
from tests.support.acting import OPERATOR, do
from tests.support.fleets import add, prompts, shown, tell


def planning(sim, services, provider):
    simulated = add(sim, script=ask(provider=provider, kind="plan", input={"plan": "1. Go"}))
    agent = shown(services, simulated, lambda now: now.pending_permissions)
    return simulated, lambda comments: services.actions.agents.send_plan_back(
        agent, *agent.pending_permissions, comments
    )


def test_comments_on_a_plan_go_as_the_denials_reason_where_that_is_delivered(sim, services):
    simulated, send_back = planning(sim, services, "claude")
    do(services, send_back("Smaller steps"))
    assert simulated.responses == [{"behavior": "deny", "message": f"{REVISE_THE_PLAN}Smaller steps"}]
    assert prompts(simulated)[1:] == []


def test_elsewhere_they_go_as_a_message(sim, services):
    simulated, send_back = planning(sim, services, "codex")
    assert services.runner.run(OPERATOR, send_back(" ")).status == "refused"
    do(services, send_back("Smaller steps"))
    assert prompts(simulated)[1:] == [f"{REVISE_THE_PLAN}Smaller steps"]


@pytest.mark.parametrize("provider", ["claude", "codex"])
def test_comments_on_a_plan_that_is_gone_are_refused_so_that_they_stay_in_the_dialog(sim, services, provider):
    simulated, send_back = planning(sim, services, provider)
    tell(sim, simulated, "@sleep 60")
    outcome = services.runner.run(OPERATOR, send_back("Smaller steps"))
    assert (outcome.status, outcome.message, len(prompts(simulated)[1:])) == ("refused", PLAN_GONE, 1)


def test_a_mode_changes_only_from_the_one_that_was_shown_and_starts_no_agent(sim, services):
    simulated = add(sim, config={"modeId": "ask"})
    agent = shown(services, simulated)
    asking, automatic = agent.available_modes
    change = services.actions.agents.change_mode
    assert do(services, change(agent, automatic)) == "Its mode is now Auto."
    assert "has become Auto" in services.runner.run(OPERATOR, change(agent, asking)).message
    agent = shown(services, simulated, lambda now: now.mode_label == "Auto")
    sim.do(simulated.close)
    assert "has been closed" in services.runner.run(OPERATOR, change(agent, asking)).message
    assert (simulated.record["currentModeId"], simulated.loads) == ("auto", 1)
