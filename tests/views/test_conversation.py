"""The shapes here are those that Claude Code, Codex and OpenCode gave a real daemon."""

import pytest

from paseo_ops.daemon.permission import Permission
from paseo_ops.daemon.timeline import BOUNDARY, TOOL, TimelineItem
from paseo_ops.fleet.endings import TurnEnding, endings
from paseo_ops.todos import prompts
from paseo_ops.todos.prompts import PROTOCOL
from paseo_ops.turns.conversation import ConversationStep
from paseo_ops.turns.model import Turn, TurnOutcome
from paseo_ops.views.conversation import Reader, journal_passages, live_passages
from tests.support.fleets import add, agent, ago, shown, tell
from tests.support.waiting import until

ASKED = {"type": "unknown", "input": {"questions": [{"question": "Where?"}, {"question": "When?"}]}}


def call(name="Bash", detail=None, status="completed", call_id="c"):
    return ConversationStep(1, 1, TimelineItem(type=TOOL, name=name, detail=detail, status=status, call_id=call_id))


def steps_of(simulated):
    return [ConversationStep(each["seqStart"], 0, TimelineItem.model_validate(each["item"])) for each in simulated.rows]


@pytest.mark.parametrize(
    ("name", "detail", "expected"),
    [
        ("AskUserQuestion", ASKED, ("Question", "Where? When?")),
        ("question", ASKED, ("Question", "Where? When?")),
        ("request_user_input", {"type": "plain_text", "text": "Region: Where?"}, ("Question", "Region: Where?")),
        ("question", {"type": "unknown", "input": {"questions": 7}}, ("Question", "")),
        ("ExitPlanMode", {"type": "unknown", "input": {"plan": "1. Index"}}, ("Plan", "1. Index")),
        ("plan_approval", {"type": "unknown", "input": None}, ("Plan approved", "")),
        ("Edit", {"type": "edit", "filePath": "/srv/shop/cart.py"}, ("Edit", "cart.py")),
        ("Edit", {"type": "edit", "filePath": "/srv/shopping/cart.py"}, ("Edit", "/srv/shopping/cart.py")),
        ("mcp__forge__merge", {"type": "unknown"}, ("Tool", "mcp__forge__merge")),
    ],
)
def test_a_calls_line_says_what_it_was_about_but_not_to_a_viewer(name, detail, expected):
    for sees_tools in (True, False):
        line, _ = live_passages([call(name, detail)], [], agent("a", cwd="/srv/shop"), Reader(sees_tools))
        assert (line.label, line.subject) == (expected[0], expected[1] * sees_tools)


@pytest.mark.parametrize(
    "naming",
    [{"metadata": {key: "asks"}} for key in ("toolUseId", "itemId", "toolCallId", "callID")]
    + [{"input": {"tool": {"callID": "asks"}}}],
)
def test_a_call_that_is_not_yet_allowed_is_not_called_running(naming):
    asking = agent("a", status="running", pending_permissions=(Permission(id="p", **naming),))
    steps = [call(status="running", call_id=each) for each in ("runs", "asks")]
    assert [each.badge.label for each in live_passages(steps, [], asking, Reader(True))] == [
        "Running",
        "Waiting for you",
    ]


@pytest.mark.parametrize(
    ("outcome", "label"), [(TurnOutcome.CUT_OFF, "Unfinished"), (TurnOutcome.COMPLETED, "Running")]
)
def test_only_a_turn_that_completed_can_leave_a_call_running(outcome, label):
    written = [TurnEnding(ago(1), Turn("a", outcome, ago(2), ago(1)))]
    line, _ = live_passages([call(status="running")], written, agent("a"), Reader(True))
    assert line.badge.label == label


def test_codexs_second_message_has_no_rule_and_keeps_its_outcome_after_a_restart(sim, services):
    codex = add(sim, config={"provider": "codex"})
    shown(services, codex)
    tell(sim, codex, "@say Looking.\n@tool\n@say Made it.")
    [turn] = until(lambda: services.stored.journal.of_agent(codex.id, 9))
    assert (codex.rows[-1]["item"]["text"], turn.last_message) == (f"{BOUNDARY}Made it.", "Made it.")

    for _ in ("as it was heard", "as it is replayed"):
        *_, reply, outcome = live_passages(steps_of(codex), endings([turn], []), agent("a"), Reader(True))
        assert (reply.html.strip(), outcome.badge.label) == ("<p>Made it.</p>", "Completed")
        sim.do(codex.timeline.replay)


@pytest.mark.parametrize("provider", ["claude", "codex", "opencode"])
def test_a_failure_is_said_once_and_a_replay_adds_no_turn(sim, services, provider):
    failing = add(sim, config={"provider": provider})
    shown(services, failing)
    tell(sim, failing, "@fail 429 Slow down")
    written = endings(until(lambda: services.stored.journal.of_agent(failing.id, 9)), [])
    assert [each.kind for each in journal_passages(written, Reader(True))] == ["prompt", "outcome"]

    for _ in ("as it was heard", "as it is replayed"):
        prompt, outcome = live_passages(steps_of(failing), written, agent("a"), Reader(True))
        assert (prompt.kind, outcome.badge.label, "Slow down" in outcome.html) == ("prompt", "Failed", True)
        sim.do(failing.timeline.replay)


def test_a_notification_outside_any_turn_is_a_line_and_no_turn():
    warning = ConversationStep(
        1, 1, TimelineItem(type="notification", level="warning", message="The model is deprecated")
    )
    [line] = live_passages([warning], [], agent("a"), Reader(True))
    assert (line.label, line.subject) == ("Warning", "The model is deprecated")


@pytest.mark.parametrize("protocol", [PROTOCOL, PROTOCOL[:200]], ids=["whole", "cut by the journal"])
def test_the_protocol_is_folded_and_the_task_is_not(protocol):
    turn = Turn("a", TurnOutcome.COMPLETED, ago(minutes=2), ago(minutes=1), prompt=f"Add coupons\n\n{protocol}")
    prompt, _ = journal_passages(endings([turn], []), Reader(True))
    task, folded = prompt.html.split("<details>")
    assert (task.strip(), "A program tracks" in folded) == ("<p>Add coupons</p>", True)


def test_a_viewer_is_not_shown_the_code_or_the_output_that_feedback_quotes():
    review = prompts.change_request([prompts.Comment(path="a.py", line=1, quote="secret", text="Why?")], True, True)
    for text in (review, prompts.check_failure("make test", "exit code 1", "secret")):
        step = ConversationStep(1, 1, TimelineItem(type="user_message", text=text))
        for is_operator in (True, False):
            assert ("secret" in live_passages([step], [], agent("a"), Reader(is_operator))[0].html) == is_operator
