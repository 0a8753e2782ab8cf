from dataclasses import replace

import pytest

from paseo_ops.fleet.reclaim import has_leftovers, held_by, is_stale, objection, reclaimable
from paseo_ops.memory.model import DAEMON
from paseo_ops.storage.settings import Settings
from tests.support.fleets import MB, REQUEST, agent, ago, fleet, instance

OLD = {"created_at": ago(hours=13)}
HOLDING = {"a": instance(100)}


@pytest.mark.parametrize(
    ("fields", "situation", "stale"),
    [
        pytest.param(OLD, {}, True, id="never used and made long ago"),
        pytest.param({**OLD, "status": "error"}, {}, True, id="failed long ago"),
        pytest.param({**OLD, "last_user_message_at": ago(hours=12)}, {}, False, id="used just 12 hours ago"),
        pytest.param({**OLD, "last_user_message_at": ago(1, hours=12)}, {}, True, id="used over 12 hours ago"),
        pytest.param({}, {"settings": Settings(idle_hours=0.5)}, True, id="a shorter setting"),
        pytest.param({**OLD, "status": "running"}, {}, False, id="running"),
        pytest.param({"archived_at": ago(1)}, {}, True, id="archived and loaded again"),
        pytest.param({"archived_at": ago(1), "status": "closed"}, {}, False, id="archived with only leftovers"),
        pytest.param(OLD, {"holding": {}}, False, id="no processes"),
        pytest.param(OLD, {"connected": False}, False, id="daemon away"),
    ],
)
def test_an_agent_can_close_when_long_unused_or_archived_and_it_holds_processes(fields, situation, stale):
    subject = agent("a", **fields)
    assert is_stale(fleet(subject, **{"holding": HOLDING, **situation}), subject) == stale


@pytest.mark.parametrize(
    ("crew", "held", "reason"),
    [
        ([agent("a", pending_permissions=(REQUEST,), **OLD)], instance(100), "it has a pending request"),
        (
            [agent("a", **OLD), agent("b", "a", archived_at=ago(1)), agent("c", "b", "billing", status="running")],
            instance(100),
            "a descendant is working",
        ),
        ([agent("a", **OLD)], instance(100, cpu=6), "it used 6% CPU in the last minute"),
        ([agent("a", **OLD)], instance(100, protected=True), "paseo-ops or the daemon was started from it"),
        ([agent("a", **OLD)], instance(100, cpu=5), None),
        ([agent("a", **OLD), agent("dead", "a", status="running", loaded=False)], instance(100), None),
        ([agent("a", "boss", **OLD), agent("boss", status="running")], instance(100), None),
    ],
)
def test_closing_is_withheld_with_its_reason(crew, held, reason):
    snapshot = fleet(*crew, holding={"a": held})
    assert objection(snapshot, crew[0]) == reason
    assert reclaimable(snapshot, crew) == ([] if reason else crew[:1])


def test_what_the_daemon_has_not_loaded_is_a_leftover_and_never_reclaimed():
    crew = [
        agent("loaded", **OLD),
        agent("closed", status="closed", **OLD),
        agent("archived", status="closed", archived_at=ago(1)),
        agent("our ancestor", status="closed"),
    ]
    holding = {each.id: instance(100, 20, protected=each.id == "our ancestor") for each in crew}
    snapshot = fleet(*crew, holding=holding)
    assert [each.id for each in crew if has_leftovers(snapshot, each)] == ["closed", "archived"]
    assert (reclaimable(snapshot, crew), held_by(snapshot, crew[:1])) == (crew[:1], 120 * MB)
    assert not has_leftovers(fleet(*crew, holding=holding, connected=False), crew[1])


@pytest.mark.parametrize(
    ("status", "attached", "daemon_unreadable", "expected"),
    [
        pytest.param("running", True, True, True, id="beside its new runtime"),
        pytest.param("idle", False, False, True, id="resumed, with no process yet"),
        pytest.param("running", False, False, False, id="at work in a shared server"),
        pytest.param("idle", False, True, False, id="its runtime may be unreadable"),
    ],
)
def test_a_loaded_agent_has_leftovers_only_where_its_runtime_can_be_told(status, attached, daemon_unreadable, expected):
    held = instance(100, attached=attached)
    held = replace(held, members=tuple(member._replace(outlived=True) for member in held.members))
    subject = agent("a", status=status)
    snapshot = fleet(subject, holding={"a": held, DAEMON: instance(1, unreadable=daemon_unreadable)})
    assert has_leftovers(snapshot, subject) == expected
