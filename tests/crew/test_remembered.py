from functools import reduce

from paseo_ops.crew.remembered import NOTHING, remember
from tests.support.fleets import ASKING, agent, ago, unread

FAILED = {"status": "error", "last_error": "quota exceeded"}
ASKED = {**ASKING, "updated_at": ago(9)}
CLOSED = {"status": "closed"}
NEW_TURN = {"last_user_message_at": ago(0)}


def after(*changes):
    return reduce(remember, (agent("a", **fields) for fields in changes), NOTHING)


def test_an_error_outlives_a_close_until_the_next_turn():
    assert after(FAILED, CLOSED).error == "quota exceeded"
    assert after(FAILED, CLOSED, NEW_TURN) == NOTHING


def test_a_request_keeps_the_time_when_it_was_first_seen():
    assert after(ASKED, {**ASKING, "updated_at": ago(1)}).asked_at == {"p1": ago(9)}


def test_a_request_that_vanishes_with_the_runtime_is_dropped_until_someone_moves_on():
    assert after(ASKED, CLOSED, {"status": "idle"}).dropped_at == ago(9)
    assert after(ASKED, CLOSED, NEW_TURN) == NOTHING
    assert after(ASKED, {**CLOSED, "archived_at": ago(0)}) == NOTHING


def test_a_request_that_was_answered_elsewhere_is_not_dropped():
    assert after(ASKED, {"status": "running"}, CLOSED) == NOTHING
    assert after(ASKED, {**CLOSED, **unread(minutes=3)}).dropped_at is None
