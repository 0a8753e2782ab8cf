"""A real provider under a real daemon, with the scripted model in place of its own. See docs/compatibility.md."""

import os
import threading
import uuid
from http.server import ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.home import Home
from paseo_ops.storage.settings import Preset
from paseo_ops.todos.model import Launch
from tests.scripted import model
from tests.scripted.home import MODEL_PORT
from tests.support.acting import do
from tests.support.waiting import until

HOME = os.environ.get("PROVIDERS_PASEO_HOME")
TIMEOUT = 45  # OpenCode takes some 20 s to start.
PRESETS = {
    "claude": Preset(label="Claude", provider="claude", model="claude-sonnet-5", mode="default"),
    "codex": Preset(label="Codex", provider="offline-codex", model="scripted", mode="auto"),
    "opencode": Preset(label="OpenCode", provider="opencode", model="anthropic/claude-sonnet-5", mode="build"),
}


class Subject:
    """One todo's agent, driven and observed only through the service layer."""

    def __init__(self, services, name, directory):
        self.services, self.name, self.directory = services, name, directory
        self.commands = Commands(services.client)
        self.id = None
        self.turns = 0

    def launch(self, prompt, mode=None):
        do(self.services, self.services.actions.todos.add("Add coupons"))
        [todo] = self.services.todos.items.values()
        options = Launch(preset=PRESETS[self.name], directory=self.directory, briefing=False, prompt=prompt, mode=mode)
        do(self.services, self.services.actions.launcher.launch(todo, options))
        self.id = self.todo.run.agent_id
        return self

    @property
    def fleet(self):
        return self.services.snapshot()

    @property
    def agent(self):
        return self.fleet.agents[self.id]

    @property
    def state(self):
        return self.fleet.states[self.id]

    @property
    def todo(self):
        return next(iter(self.services.todos.items.values()))

    def wait(self, condition):
        return until(condition, TIMEOUT)

    def say(self, script):
        do(self.services, self.services.actions.agents.nudge(self.agent, script))

    def ended(self):
        """The journal's next turn, which must be its only new one."""
        self.turns += 1
        self.wait(lambda: len(self.services.stored.journal.of_agent(self.id, 99)) >= self.turns)
        self.wait(lambda: not self.agent.running)
        turns = self.services.stored.journal.of_agent(self.id, 99)
        assert len(turns) == self.turns, turns
        return turns[0]

    def asked(self):
        [request] = self.wait(lambda: self.agent.pending_permissions)
        assert self.state == "needs_input"
        return request

    def answer(self, request, response):
        assert (
            do(self.services, self.services.actions.agents.answer(self.agent, request, response, "So"))
            == "Answered: So."
        )
        self.wait(lambda: request not in self.agent.pending_permissions)


@pytest.fixture(scope="session")
def scripted_model():
    if not HOME:
        pytest.skip("PROVIDERS_PASEO_HOME names no daemon")
    with ThreadingHTTPServer(("127.0.0.1", MODEL_PORT), model.Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
        server.shutdown()


@pytest.fixture(params=PRESETS)
def subject(request, scripted_model, serve, tmp_path):
    home = Path(HOME).resolve()
    address = Home(home).running_address()
    assert address, f"no daemon runs in {home}"
    # The daemon may run as another user, who cannot enter pytest's own folders.
    (directory := home / "scratch" / uuid.uuid4().hex).mkdir(parents=True)
    directory.chmod(0o777)
    services = serve(SimpleNamespace(address=address, home=home), paseo_ops_data_dir=tmp_path / "data")
    subject = Subject(services, request.param, str(directory))
    yield subject
    for agent in subject.fleet.agents.values():
        if agent.cwd == subject.directory:
            subject.commands.archive(agent.id)
