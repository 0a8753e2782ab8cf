"""What a snapshot makes of an agent's record and its latest turn together."""

from paseo_ops.crew.remembered import Remembered
from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.memory import memory_usage
from paseo_ops.fleet.reclaim import is_stale
from paseo_ops.memory.model import DAEMON
from paseo_ops.turns.model import Turn, TurnOutcome
from paseo_ops.views.sidebar import _active_roots
from tests.support.fleets import agent, ago, fleet, instance, unread

LONG = Turn("a", TurnOutcome.COMPLETED, ago(days=2), ago(3), prompted=True)


def test_a_long_turns_age_and_disuse_count_from_its_end():
    done = agent("a", last_user_message_at=LONG.started_at, **unread(minutes=3 * 24 * 60))
    snapshot = fleet(done, holding={"a": instance(100)}, latest_turns={"a": LONG})
    assert [item.since for item in inbox(snapshot).results] == [ago(3)]
    assert [holder.last_used for holder in memory_usage(snapshot).holders] == [(ago(3), "last used")]
    assert (is_stale(snapshot, done), is_stale(fleet(done, holding={"a": instance(100)}), done)) == (False, True)


def test_a_dead_agent_counts_and_sorts_with_the_failed_and_is_no_active_crew():
    crew = agent("ready", **unread()), agent("dead", status="running", created_at=ago(5))
    snapshot = fleet(*crew, holding={DAEMON: instance(100)})
    assert (snapshot.states["dead"], snapshot.tree.children(None)) == ("failed", ["dead", "ready"])
    crew = *crew, agent("helper", "dead")
    assert [len(_active_roots(fleet(*crew, holding=holding))) for holding in ({DAEMON: instance(100)}, None)] == [0, 1]


def test_an_error_between_turns_is_shown_over_the_last_turns_success():
    broken = agent("a", status="error", last_error="The process exited", last_user_message_at=LONG.started_at)
    snapshot = fleet(broken, latest_turns={"a": LONG})
    assert (snapshot.states["a"], snapshot.error_of(broken)) == ("failed", "The process exited")


def test_a_dropped_request_is_over_once_another_agent_has_prompted_a_turn():
    later = Turn("a", TurnOutcome.FAILED, ago(4), ago(3), error="quota")
    snapshot = fleet(agent("a"), latest_turns={"a": later}, remembered={"a": Remembered(dropped_at=ago(9))})
    assert [item.kind for item in inbox(snapshot).needs] == ["failure"]
