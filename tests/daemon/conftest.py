from pathlib import Path

import pytest

from paseo_ops.daemon.home import Home
from tests.support.contract import REAL_HOME, Daemon
from tests.support.waiting import until


@pytest.fixture(params=["real"] if REAL_HOME else ["legacy", "owned"])
def daemon(request, simulate, connect, tmp_path):
    home = Path(REAL_HOME) if REAL_HOME else simulate(modern=request.param == "owned").home
    address = Home(home).running_address()
    assert address, f"no daemon runs in {home}"
    daemon = Daemon(connect(address, paseo_home=home), tmp_path)
    until(lambda: daemon.client.view.connected)
    yield daemon
    for agent_id in daemon.created:
        daemon.archive(agent_id)
