"""Several turns on each of Claude Code, Codex and OpenCode. It runs only when PROVIDERS_PASEO_HOME is set."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

from paseo_ops.daemon.permission import answers, decision
from paseo_ops.fleet.cost import cost_of, cost_today
from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.progress import todo_status
from paseo_ops.fleet.snapshot import stall
from tests.providers.conftest import PRESETS
from tests.support.acting import do, refusal

OPTIONS = [{"label": "EU", "description": "Frankfurt"}, {"label": "US", "description": "Ohio"}]
QUESTION = {"header": "Region", "question": "Deploy where?", "options": OPTIONS}
ASKING_TOOLS = {
    "claude": ("AskUserQuestion", {**QUESTION, "multiSelect": False}),
    "codex": ("request_user_input", {**QUESTION, "id": "region"}),
    "opencode": ("question", QUESTION),
}


def call(tool, **arguments):
    return f"@call {tool} {json.dumps(arguments)}"


def guarded(subject, command):
    """Codex asks only before it leaves its sandbox."""
    escalated = call("exec_command", cmd=command, sandbox_permissions="require_escalated", justification="It writes.")
    return escalated if subject.name == "codex" else f"@run {command}"


def plan_with_codex(subject):
    subject.commands.client.request(
        "set_agent_feature_request", {"agentId": subject.id, "featureId": "plan_mode", "value": True}
    )


def test_a_request_is_allowed_and_the_next_denied(subject):
    request = subject.launch(guarded(subject, "touch one") + "\n@say Made it.").asked()
    assert "touch one" in request.command and todo_status(subject.fleet, subject.todo) == "waiting"
    subject.answer(request, decision(True))
    turn = subject.ended()
    assert (turn.outcome, turn.last_message, turn.requests) == ("completed", "Made it.", 1)

    subject.say(guarded(subject, "touch two") + "\n@echo")
    request = subject.asked()
    assert request.takes_reason == (subject.name != "codex")
    subject.answer(request, decision(False, reason="Not on a Friday" * request.takes_reason))
    assert ("Not on a Friday" in subject.ended().last_message) == request.takes_reason
    assert [file.name for file in Path(subject.directory).glob("[ot]*")] == ["one"]


def test_a_question_gets_its_answer(subject):
    subject.launch("@say Ready.").ended()
    if subject.name == "codex":
        plan_with_codex(subject)  # It has the tool only then.
    tool, question = ASKING_TOOLS[subject.name]
    subject.say(call(tool, questions=[question]) + "\n@echo")
    request = subject.asked()
    assert [(each.question, len(each.options)) for each in request.questions] == [("Deploy where?", 2)]
    subject.answer(request, answers(request, {"Region": ["US"]}))
    heard = subject.ended().last_message
    assert "US" in heard and "EU" not in heard


@pytest.mark.parametrize("subject", ["claude"], indirect=True)
def test_claude_waits_in_its_turn_for_a_plan_to_be_approved(subject):
    write = call("Write", file_path="$PLAN", content="1. Add an index")
    request = subject.launch(f"{write}\n{call('ExitPlanMode')}\n@say Built.", mode="plan").asked()
    assert (request.kind, request.plan) == ("plan", "1. Add an index")
    subject.answer(request, decision(True, next(each for each in request.actions if each.behavior == "allow")))
    assert subject.ended().last_message == "Built."


@pytest.mark.parametrize("subject", ["codex"], indirect=True)
def test_codex_ends_its_turn_with_a_plan_and_approval_starts_another(subject):
    subject.launch("@say Ready.").ended()
    plan_with_codex(subject)
    subject.say("@say <proposed_plan>\\n1. Add an index\\n</proposed_plan>")
    subject.ended()
    request = subject.asked()
    assert (request.kind, request.plan) == ("plan", "1. Add an index")
    subject.answer(request, decision(True, next(each for each in request.actions if each.behavior == "allow")))
    assert subject.ended().outcome == "completed"


@pytest.mark.parametrize("subject", ["opencode"], indirect=True)
def test_opencode_gives_its_plan_as_a_reply(subject):
    assert subject.launch("@say 1. Add an index", mode="plan").ended().last_message == "1. Add an index"
    assert (subject.agent.current_mode_id, subject.state) == ("plan", "ready")
    assert subject.agent.session_id.startswith("ses_")  # It is how a profile that extends OpenCode is known.


def test_a_failure_a_stop_and_a_success_each_replace_the_last_and_outlive_a_close(subject):
    subject.launch("@say API Error: 401 is what the log says.").ended()
    assert subject.state == "ready"

    subject.say("@fail 401 Invalid API key")
    turn = subject.ended()
    assert (turn.outcome, turn.cause, subject.state) == ("failed", "bad_key", "failed")

    subject.say("@sleep 30")
    subject.wait(lambda: subject.agent.status == "running")
    subject.services.sampler.fresh()
    assert subject.state == "working" and not subject.fleet.is_dead(subject.agent)
    do(subject.services, subject.services.actions.agents.stop(subject.agent))
    assert (subject.ended().outcome, subject.state) == ("stopped", "idle")

    subject.say("@say Mended.")
    assert (subject.ended().last_message, subject.state) == ("Mended.", "ready")
    do(subject.services, subject.services.actions.reclaim.close(subject.agent))
    assert (subject.agent.loaded, subject.state, subject.fleet.error_of(subject.agent)) == (False, "ready", None)
    subject.commands.timeline(subject.id, 1)  # As `paseo logs` does.
    subject.wait(lambda: subject.agent.status == "idle")
    assert subject.state == "ready"


def test_a_todo_is_blocked_closed_resumed_and_done(subject):
    first = subject.launch("@say TODO-STATUS: BLOCKED: no key").ended()
    subject.wait(lambda: subject.todo.run.status == "blocked")
    do(subject.services, subject.services.actions.reclaim.close(subject.agent))
    subject.wait(lambda: not subject.agent.loaded)

    subject.say("@say All set.\\nTODO-STATUS: DONE")
    second = subject.ended()
    subject.wait(lambda: subject.todo.done)
    assert (subject.todo.run.status, subject.todo.run.cursor.turns) == ("delivered", 2)
    assert subject.id not in [item.agent.id for item in inbox(subject.fleet).needs if item.agent]
    assert second.cost is None if subject.name == "codex" else second.cost > first.cost > 0


@pytest.mark.parametrize("subject", ["claude"], indirect=True)
def test_claude_works_in_the_background_until_its_shell_ends_and_then_starts_a_turn(subject):
    job = call("Bash", command="until [ -e go ]; do sleep 0.2; done", run_in_background=True)
    subject.launch(f"@run nohup sleep 20 >/dev/null 2>&1 &\n{job}\n@say Started.", mode="bypassPermissions").ended()
    subject.wait(lambda: (subject.state, todo_status(subject.fleet, subject.todo)) == ("working", "running"))
    release = subject.services.actions.reclaim.close_if_idle(subject.agent, must_be_stale=False)
    assert refusal(subject.services, release) == "Left open: it is working in the background."

    Path(subject.directory, "go").touch()
    assert subject.ended().outcome == "completed"
    # What `nohup` left running is not waited for.
    subject.wait(lambda: (subject.state, todo_status(subject.fleet, subject.todo)) == ("ready", "waiting"))


def test_its_asking_mode_is_known_and_its_prompts_are_kept(subject):
    preset = PRESETS[subject.name]
    assert subject.commands.asking_mode(preset.provider, subject.directory) == preset.mode
    assert subject.launch("Mend round_tax\n@say Mended.").ended().prompt == "Mend round_tax\n@say Mended."
    subject.say("@say Again.")
    assert subject.ended().prompt == "@say Again."
    assert [turn.last_message for turn in subject.services.stored.journal.search("round_tax", 9)] == ["Mended."]


@pytest.mark.parametrize("subject", ["claude"], indirect=True)
def test_claudes_cost_is_summed_over_a_clear_and_a_kill_and_its_disabled_account_holds_the_queue(subject):
    first = subject.launch("@say One.", mode="bypassPermissions").ended()
    for script in ("/clear", "@say Two."):
        subject.say(script)
        subject.ended()
    assert cost_of(subject.fleet, subject.agent) == cost_today(subject.fleet).dollars == 2 * first.cost
    for member in subject.services.sampler.fresh().of_agent(subject.id).members:
        os.kill(member.key[0], signal.SIGKILL)
    subject.wait(lambda: subject.fleet.bookmarks[subject.id].killed)
    subject.say("@say Three.")
    assert (subject.ended().spent, cost_of(subject.fleet, subject.agent)) == (first.cost, 3 * first.cost)

    subject.say("@run true\n@fail 400 This organization has been disabled.")
    assert (subject.ended().cause, subject.state, list(outages(subject.fleet))) == ("bad_key", "failed", ["claude"])


@pytest.mark.parametrize("subject", ["codex"], indirect=True)
def test_codexs_limit_ends_at_the_time_that_it_names(subject):
    subject.launch("@say Ready.").ended()
    for minutes in (2, 3 * 1_440):
        resets_at = (int(time.time()) // 60 + minutes) * 60
        subject.say(f"@fail 429 {json.dumps({'type': 'usage_limit_reached', 'resets_at': resets_at})}")
        assert subject.ended().resets_at.timestamp() == resets_at
    assert cost_today(subject.fleet).unpriced == ("offline-codex",)


@pytest.mark.parametrize("subject", ["claude", "codex"], indirect=True)
def test_a_command_that_keeps_failing_alike_is_a_loop_until_it_is_stopped(subject):
    mode = "full-access" if subject.name == "codex" else "bypassPermissions"
    subject.launch("@run ls missing\n" * 5 + "@sleep 30", mode=mode)
    [repeat] = subject.wait(lambda: stall(subject.fleet, subject.agent)).activity.loop
    assert (repeat.count, repeat.call.detail["command"]) == (5, "ls missing")
    do(subject.services, subject.services.actions.agents.stop(subject.agent))
    assert (subject.ended().outcome, stall(subject.fleet, subject.agent)) == ("stopped", None)
