"""Keeps what would otherwise be lost: what the daemon forgets about agents, and memory over time."""

from collections.abc import Callable, Mapping
from datetime import datetime

from paseo_ops.crew.remembered import NOTHING, Remembered, remember
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.holdings import holdings
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop
from paseo_ops.memory.history import History
from paseo_ops.memory.model import Sample
from paseo_ops.storage.marks import Marks

CHARTED = 6
"""Workspaces that a chart names; the rest are "other"."""


class Recorder:
    def __init__(
        self,
        fleet: Callable[[], Fleet],
        remembered: Marks[Remembered],
        acknowledged: Marks[datetime],
        history: History,
        colours: Marks[int],
    ) -> None:
        self.loop = Loop("recorder", self._step)
        self._fleet = fleet
        self._remembered = remembered
        self._acknowledged = acknowledged
        self._history = history
        self._colours = colours
        self._agents: Mapping[str, Agent] = {}
        self._acknowledged_before = acknowledged.items
        self._sample: Sample | None = None

    def _step(self) -> None:
        fleet = self._fleet()
        if fleet.daemon.connected and fleet.agents is not self._agents:
            self._record_agents(fleet.agents)
        self._acknowledged_before = fleet.acknowledged
        # Until the first attempt to connect ends, no process can be put in its workspace.
        if fleet.sample and fleet.sample is not self._sample and fleet.daemon.where:
            self._record_sample(fleet, fleet.sample)

    def _record_agents(self, agents: Mapping[str, Agent]) -> None:
        held = self._remembered.items
        fresh = (agent for agent in agents.values() if agent is not self._agents.get(agent.id))
        now = {agent.id: remember(held.get(agent.id, NOTHING), agent) for agent in fresh}
        changed = {key: value for key, value in now.items() if value != held.get(key, NOTHING)}
        deleted = self._agents.keys() - agents.keys()
        empty = {key for key, value in changed.items() if value == NOTHING}
        # Trouble can come with no new turn to tell it by, so an earlier "seen" must not cover it.
        troubled = {key for key, value in changed.items() if value.has_new_trouble(held.get(key, NOTHING))}
        self._acknowledged.update({}, (deleted | troubled) & self._acknowledged_before.keys())
        self._remembered.update(changed, empty | (deleted & held.keys()))
        self._agents = agents

    def _record_sample(self, fleet: Fleet, sample: Sample) -> None:
        groups = holdings(fleet).groups
        # A workspace gets the next colour when it is first large enough to be named, and keeps it.
        uncoloured = [group.workspace_id for group in groups[:CHARTED] if group.workspace_id not in self._colours.items]
        self._colours.update({key: slot for slot, key in enumerate(uncoloured, len(self._colours.items))})
        figures = {group.workspace_id: (group.figures.size, group.figures.resident) for group in groups}
        self._history.record(sample.at.timestamp(), fleet.settings.sample_seconds, figures)
        self._sample = sample
