"""Everything that the simulated daemon holds. Only the simulator's event loop touches it."""

import re
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from paseo_ops.daemon.agent import PARENT_LABEL
from paseo_ops.daemon.timeline import USER
from paseo_ops.daemon.wire import Json
from paseo_ops.demo import records
from paseo_ops.demo.agent import Push, SimAgent, StandInProcess
from paseo_ops.demo.script import play

OPEN_TAB = "paseo.open-agent-tab."


class World:
    def __init__(self) -> None:
        self.agents: dict[str, SimAgent] = {}
        self.workspaces: dict[str, Json] = {}
        self.worktrees: set[str] = set()
        """The worktrees that the simulated daemon made, and deletes with their workspace."""
        self.setups: dict[str, Future[Json]] = {}
        """The result of each worktree's setup, by workspace id."""
        self.pull_requests: list[Json] | None = None
        self.providers = [records.provider("scripted", ["small", "large"], {"ask": "Always ask", "auto": "Auto"})]
        self.terminals: list[StandInProcess] = []
        self.listeners: list[Push] = []
        self.late_start = 0.0
        """Seconds by which a turn starts after the daemon has given up waiting for it."""
        self.start_error: str | None = None
        """What a provider says when it cannot start a turn."""
        self.improvise: Callable[[str], str] = lambda prompt: "@say ok"
        """Writes the script for a prompt that has none."""

    def push(self, kind: str, payload: Json) -> None:
        for listener in self.listeners:
            listener(kind, payload)

    def add_workspace(self, directory: str, title: str | None = None, name: str = "main", root: str = "") -> Json:
        workspace = records.workspace(directory, name, title, root or directory)
        self.workspaces[workspace["id"]] = workspace
        self.push("workspace_update", {"kind": "upsert", "workspace": workspace})
        return workspace

    def add_agent(
        self,
        workspace: Json | None,
        title: str | None,
        parent: SimAgent | None = None,
        megabytes: int | None = None,
        config: Json | None = None,
        **fields: Any,
    ) -> SimAgent:
        """A loaded, idle agent, unless `fields` say otherwise."""
        directory = workspace["workspaceDirectory"] if workspace else "/"
        config = {"provider": "scripted", "model": "small", "cwd": directory, "title": title, **(config or {})}
        labels = {**fields.pop("labels", {}), **({PARENT_LABEL: parent.id} if parent else {})}
        agent = SimAgent(
            records.agent(config, workspace["id"] if workspace else None, labels), self.push, play, megabytes
        )
        modes = (each["modes"] for each in self.providers if each["provider"] == config["provider"])
        agent.record["availableModes"] = next(modes, [])
        self.agents[agent.id] = agent
        if fields.get("status") != "closed":
            agent.load()
        if fields:
            agent.update(**fields)
        return agent

    def message(self, agent: SimAgent, text: str, message_id: str | None = None) -> None:
        if self.start_error:
            agent.load()
            agent.fail(self.start_error)
            return
        scripted = any(line.startswith("@") for line in text.splitlines())
        earlier = "\n".join(row["item"]["text"] for row in agent.rows if row["item"]["type"] == USER)
        later = "\n".join(f"@{line}" for line in re.findall(r"(?m)^@later (.+)", earlier))
        agent.message(text, message_id or records.new_id(), text if scripted else later or self.improvise(text))

    def detach(self, agent: SimAgent) -> None:
        labels = agent.record["labels"].items()
        agent.update(labels={key: value for key, value in labels if not key.startswith((PARENT_LABEL, OPEN_TAB))})

    def archive(self, agent: SimAgent) -> None:
        agent.record |= {"archivedAt": records.stamp(), "requiresAttention": False, "attentionReason": None}
        agent.close()
        for child in list(self.agents.values()):
            labels = child.record["labels"]
            if labels.get(PARENT_LABEL) == agent.id and not child.record["archivedAt"]:
                in_a_tab = any(key.startswith(OPEN_TAB) and value == "true" for key, value in labels.items())
                homes = {child.record["workspaceId"], agent.record["workspaceId"]}
                (self.detach if in_a_tab or len(homes - {None}) == 2 else self.archive)(child)

    def shut_down(self, crash: bool) -> None:
        for agent in self.agents.values():
            if agent.loaded:
                (agent.vanish if crash else agent.close)()
            agent.timeline.replay()

    def end_processes(self) -> None:
        for process in self.terminals + [each for agent in self.agents.values() for each in agent.processes]:
            process.end()
