import os
from contextlib import ExitStack, closing
from itertools import count

import pytest
from hypothesis import settings

from paseo_ops.config import Config
from paseo_ops.daemon.client import DaemonClient
from paseo_ops.demo.simulator import Simulator
from paseo_ops.services import Services
from paseo_ops.storage.database import Database
from tests.support.launching import Desk
from tests.support.server import Server
from tests.support.waiting import QUICK, until

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test can reach the default daemon, the user's data or their Google credentials."""
    for name in list(os.environ):
        if name.startswith("PASEO_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("PASEO_OPS_NAME", "laptop")
    monkeypatch.setenv("PASEO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PASEO_HOST", f"unix://{tmp_path}/nobody.sock")


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def simulate(cleanup, tmp_path):
    return lambda **options: cleanup.enter_context(Simulator(tmp_path / "home", **options))


@pytest.fixture
def sim(simulate):
    return simulate()


@pytest.fixture
def connect(cleanup):
    def start(host, timing=QUICK, **config):
        client = DaemonClient(Config(paseo_host=host, **config), lambda: None, timing)
        client.start()
        cleanup.callback(client.stop)
        return client

    return start


@pytest.fixture
def serve(cleanup):
    """Starts the service layer against a simulator. `services.stop()` ends it, so that another can take its folder."""

    def start(sim, timing=QUICK, connected=True, **config):
        stack = cleanup.enter_context(ExitStack())
        config = Config(paseo_host=sim.address, paseo_home=sim.home, **config)
        services = stack.enter_context(Services.running(config, "http://127.0.0.1:8501", timing))
        services.stop = stack.close
        until(lambda: services.fleet().daemon.connected or not connected)
        return services

    return start


@pytest.fixture
def services(serve, sim):
    return serve(sim)


@pytest.fixture
def desk(serve, sim):
    return Desk(serve, sim)


@pytest.fixture
def data(tmp_path):
    """An empty data folder, which is also that of a server that `run` starts."""
    (folder := tmp_path / "data").mkdir()
    return folder


@pytest.fixture
def database(data):
    with closing(Database(data)) as database:
        yield database


@pytest.fixture
def run(cleanup, tmp_path, data):
    """Starts `streamlit run app.py` with a simulator and these variables. A traceback in its log fails the test."""
    numbers = count()

    def start(sim, connected=True, port=0, **variables):
        daemon = {"PASEO_HOST": sim.address, "PASEO_HOME": sim.home} if sim else {}
        log = tmp_path / f"server-{next(numbers)}.log"
        server = Server(log, {"PASEO_OPS_DATA_DIR": data, **daemon, **variables}, port=port)
        cleanup.callback(check, server)
        return cleanup.enter_context(server).ready(connected)

    def check(server):
        assert "Traceback" not in server.output, server.output

    return start
