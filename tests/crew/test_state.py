import pytest

from paseo_ops.crew.remembered import Remembered
from paseo_ops.crew.state import State
from tests.support.fleets import ASKING, REQUEST, agent, ago, fleet, unread


def state_of(one, acknowledged_until=None, failed_before_close=False):
    remembered = {"a": Remembered(error="quota")} if failed_before_close else {}
    return fleet(one, acknowledged={"a": acknowledged_until}, remembered=remembered).states["a"]


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({"status": "error"}, State.FAILED),
        ({"status": "error", "pending_permissions": (REQUEST,)}, State.FAILED),
        ({"status": "error", **unread("finished")}, State.FAILED),
        ({"status": "closed", **unread("error")}, State.FAILED),
        (ASKING, State.NEEDS_INPUT),
        ({"status": "idle", "pending_permissions": (REQUEST,), **unread()}, State.NEEDS_INPUT),
        ({"status": "initializing"}, State.WORKING),
        ({"status": "running", **unread("finished")}, State.WORKING),
        ({"status": "running", **unread("error")}, State.WORKING),
        ({"status": "idle", **unread()}, State.READY),
        ({"status": "closed", **unread()}, State.READY),
        ({"status": "closed", **unread("permission")}, State.CLOSED),
        ({"status": "closed", "attention_reason": "error"}, State.CLOSED),
        ({"status": "idle"}, State.IDLE),
        ({"status": "hibernating"}, State.IDLE),
    ],
)
def test_status_and_requests_come_before_the_attention_flag(fields, state):
    assert state_of(agent("a", **fields)) == state


def test_a_failure_behind_a_stale_finished_flag_is_still_one_after_a_close():
    assert state_of(agent("a", status="closed", **unread("finished")), failed_before_close=True) == State.FAILED


@pytest.mark.parametrize(
    ("status", "reason", "state"),
    [("idle", "finished", State.IDLE), ("closed", "error", State.CLOSED), ("error", "error", State.FAILED)],
)
def test_once_seen_an_agent_shows_its_status(status, reason, state):
    assert state_of(agent("a", status=status, **unread(reason, 5)), acknowledged_until=ago(5)) == state


def test_a_later_turn_is_unread_again_though_the_daemon_never_renews_its_flag():
    assert (
        state_of(agent("a", last_user_message_at=ago(2), **unread(minutes=5)), acknowledged_until=ago(5)) == State.READY
    )
