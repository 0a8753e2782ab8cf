import pytest

from paseo_ops.memory.model import DAEMON
from paseo_ops.views.agent_rows import badge
from tests.support.fleets import agent, ago, fleet, instance, sample

ONLY_THE_DAEMON = {DAEMON: instance(300)}


@pytest.mark.parametrize(
    ("fields", "situation", "dead"),
    [
        pytest.param({"loaded": False}, {}, True, id="left over from a crash"),
        pytest.param({"loaded": False}, {"connected": False}, False, id="daemon away"),
        pytest.param({}, {"holding": ONLY_THE_DAEMON}, True, id="no process"),
        pytest.param({}, {"holding": {**ONLY_THE_DAEMON, "a": instance(9, attached=False)}}, True, id="only orphans"),
        pytest.param({}, {"holding": {**ONLY_THE_DAEMON, "a": instance(9)}}, False, id="alive"),
        pytest.param({"status": "idle"}, {"holding": ONLY_THE_DAEMON}, False, id="idle proves nothing"),
        pytest.param({"updated_at": ago(seconds=5)}, {"holding": ONLY_THE_DAEMON}, False, id="still starting"),
        pytest.param({"provider": "opencode"}, {"holding": ONLY_THE_DAEMON}, False, id="shared server"),
        pytest.param({"runtimeInfo": {"sessionId": "ses_1"}}, {"holding": ONLY_THE_DAEMON}, False, id="its profile"),
        pytest.param({}, {"holding": {DAEMON: instance(300, unreadable=True)}}, False, id="unreadable markers"),
        pytest.param({}, {"holding": {}}, False, id="daemon not among the processes"),
        pytest.param({}, {}, False, id="no sample"),
        pytest.param({"updated_at": ago(30)}, {"sample": sample(ONLY_THE_DAEMON, ago(5))}, False, id="old sample"),
    ],
)
def test_a_running_agent_is_called_dead_only_on_evidence(fields, situation, dead):
    subject = agent("a", **{"status": "running", **fields})
    snapshot = fleet(subject, **situation)
    assert snapshot.is_dead(subject) == dead
    assert (badge(snapshot, subject).label == "Dead") == dead
