import time
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paseo_ops.daemon.agent import Usage
from paseo_ops.daemon.timeline import ASSISTANT, USER, TimelineItem
from paseo_ops.turns.builder import TurnBuilder
from paseo_ops.turns.failures import MAX_ERROR, failure
from paseo_ops.turns.model import TurnOutcome
from tests.support.fleets import agent

NOON = datetime(2026, 7, 14, 12, tzinfo=UTC)
UUID = "d966bd31-5655-4d5a-abbc-2fbb037ceb78"
DISABLED = "Your ANTHROPIC_API_KEY belongs to a disabled organization · Update or unset the environment variable"
UNPAID = "Claude Code can't use your Claude subscription, usually because your plan has ended or a payment is past due"


@pytest.mark.parametrize(
    ("error", "cause", "resets_at"),
    [
        ("You've hit your session limit · resets 8pm (America/New_York)", "limit", NOON + timedelta(hours=12)),
        ("5-hour limit reached ∙ resets 1:30am (UTC)", "limit", NOON + timedelta(hours=13.5)),
        ("You've hit your weekly limit · resets Jul 15 at 12am (Asia/Tokyo)", "limit", NOON + timedelta(hours=3)),
        ("You've hit your weekly limit · resets Jan 2, 9am (UTC)", "limit", datetime(2027, 1, 2, 9, tzinfo=UTC)),
        ("You've hit your weekly limit · resets Feb 30 at 9am (UTC)", "limit", None),
        ("You've hit your session limit · resets 8pm (Nowhere/Land)", "limit", None),
        ("Claude AI usage limit reached|1784034000", "limit", NOON + timedelta(hours=1)),
        ("You've hit your usage limit. Try again in 2 days 3 hours.", "limit", NOON + timedelta(hours=51)),
        ("Rate limit reached. Please try again in 1m30s.", "limit", NOON + timedelta(seconds=90)),
        ("429 insufficient_quota", "no_credit", None),
        ("Not logged in · Please run /login", "bad_key", None),
        (DISABLED, "bad_key", None),
        (UNPAID, "no_credit", None),
        ("API Error: Request rejected (429) · slow down", "limit", None),
        ("exceeded retry limit, last status: 429", "limit", None),
        ("API Error: 529 busy", "overloaded", None),
        ('{"error": {"code": 402}}', "no_credit", None),
        ("401 status code (no body)", "bad_key", None),
        ("connect ECONNREFUSED 127.0.0.1:429", "other", None),
        ("SyntaxError at index.js:401:503, in process 402", "other", None),
        ("EDQUOT: disk quota exceeded", "other", None),
        ("The process exited with code 1", "other", None),
    ],
)
def test_an_error_gives_its_cause_and_any_reset_time(error, cause, resets_at):
    assert failure(error, NOON) == (error, cause, resets_at)


@pytest.mark.parametrize(
    ("named", "resets_at"),
    [
        ("1:18 PM", NOON + timedelta(hours=5, minutes=18)),
        ("8:00 AM", NOON + timedelta(minutes=1)),
        ("Dec 30th, 2026 1:17 PM", datetime(2026, 12, 30, 18, 17, tzinfo=UTC)),
        ("Jan 2nd, 2027 12:05 AM", datetime(2027, 1, 2, 5, 5, tzinfo=UTC)),
        ("Feb 30th, 2027 1:00 AM", None),
    ],
)
def test_codex_names_its_reset_in_the_hosts_zone(cleanup, named, resets_at):
    cleanup.callback(time.tzset)
    cleanup.enter_context(pytest.MonkeyPatch.context()).setenv("TZ", "America/New_York")
    time.tzset()
    assert failure(f"You've hit your usage limit. Try again at {named}.", NOON)[1:] == ("limit", resets_at)


@given(
    st.lists(st.sampled_from(["resets ", "try again in ", "99999d", "1", ".", "am", " (", "../", ")", "[", "x" * 999]))
)
def test_any_error_can_be_read(parts):
    assert 0 < len(failure("".join(parts), NOON).error) <= MAX_ERROR


@pytest.mark.parametrize(
    ("provider", "turn_id", "prompt", "reply", "message_id", "output_tokens", "outcome"),
    [
        ("claude", None, "Go", "API Error: 500 after a tool call had worked", UUID, 500, "failed"),
        ("claude", None, "Go", DISABLED, UUID, 500, "failed"),
        ("claude", None, "Go", UNPAID, UUID, 500, "failed"),
        ("claude", None, "Go", "Some wording that is new this month", UUID, 0, "failed"),
        ("work", "foreground-turn-1", "Go", "Credit balance is too low", UUID, 0, "failed"),
        ("claude", None, "/review", "Credit balance is too low", UUID, 0, "failed"),
        ("claude", None, "/cost", "Estimated cost: $0.22", UUID, 0, "completed"),
        ("claude", None, "Go", "API Error: 429 is what the log says.", "msg_01", 500, "completed"),
        ("claude", None, "Go", "A gateway's model wrote this, about an API Error: 429", UUID, 500, "completed"),
        ("scripted", UUID, "Go", "API Error: 429", UUID, 0, "completed"),
    ],
)
def test_only_what_claude_code_itself_wrote_is_an_error(
    provider, turn_id, prompt, reply, message_id, output_tokens, outcome
):
    draft = TurnBuilder(turn_id, NOON, NOON, outcome=TurnOutcome.COMPLETED, usage=Usage(output_tokens=output_tokens))
    draft.fill([TimelineItem(type=USER, text=prompt), TimelineItem(type=ASSISTANT, text=reply, message_id=message_id)])
    assert draft.to_turn(agent("a", provider=provider)).outcome == outcome


def test_the_log_of_a_codex_that_was_killed_loses_its_colour_codes():
    error = "Codex app-server exited with signal SIGKILL\n\x1b[31mERROR\x1b[0m \x1b[2mcodex_app_server\x1b[0m"
    assert failure(error, NOON).error == "Codex app-server exited with signal SIGKILL\nERROR codex_app_server"
