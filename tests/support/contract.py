"""A daemon, simulated or real, driven through the client alone."""

import os

from paseo_ops.daemon.agent import PARENT_LABEL
from paseo_ops.daemon.commands import Commands
from paseo_ops.demo.repository import DemoRepository
from paseo_ops.turns.history import split_into_turns
from tests.support.waiting import until

REAL_HOME = os.environ.get("CONTRACT_PASEO_HOME")
CONFIG = {"provider": "scripted", "model": "small", "modeId": "ask"}


class Daemon(Commands):
    def __init__(self, client, root):
        super().__init__(client)
        self.root = root
        self.created = []
        self.streamed = []
        client.listen(self.streamed.append)

    def workspace(self, name="shop"):
        directory = self.root / name
        if not directory.exists():
            DemoRepository.create(directory, {"README.md": name})
        return self.open_workspace(str(directory))

    def new(self, parent=None, workspace="shop", labels=None, title="Contract"):
        labels = {**(labels or {}), **({PARENT_LABEL: parent} if parent else {})}
        agent_id = self.create(self.workspace(workspace), title, CONFIG, labels).id
        self.created.append(agent_id)
        self.wait(agent_id, lambda agent: agent.status == "idle")
        return agent_id

    def wait(self, agent_id, condition):
        return until(lambda: (agent := self.client.view.agents.get(agent_id)) and condition(agent) and agent)

    def run(self, agent_id, script):
        """Sends a script and returns the stream's last word on its turn."""
        self.client.follow([agent_id])
        self.streamed.clear()
        self.send(agent_id, script)
        ends = ("turn_completed", "turn_failed")
        return until(lambda: next((each.event for each in self.streamed if each.event.type in ends), None))

    def replies(self, agent_id):
        return [list(turn.transcript.messages()) for turn in split_into_turns(self.timeline(agent_id, 50).entries)]

    def ask(self, agent_id):
        self.send(agent_id, "@ask rm -rf build")
        return self.wait(agent_id, lambda agent: agent.pending_permissions).pending_permissions[0]
