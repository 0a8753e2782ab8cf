"""Keeps what the daemon forgets about agents."""

from collections.abc import Callable, Mapping
from datetime import datetime

from paseo_ops.crew.remembered import NOTHING, Remembered, remember
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop
from paseo_ops.storage.marks import Marks


class Recorder:
    def __init__(
        self,
        fleet: Callable[[], Fleet],
        remembered: Marks[Remembered],
        acknowledged: Marks[datetime],
    ) -> None:
        self.loop = Loop("recorder", self._step)
        self._fleet = fleet
        self._remembered = remembered
        self._acknowledged = acknowledged
        self._agents: Mapping[str, Agent] = {}
        self._acknowledged_before = acknowledged.items

    def _step(self) -> None:
        fleet = self._fleet()
        if fleet.daemon.connected and fleet.agents is not self._agents:
            self._record_agents(fleet)
        self._acknowledged_before = fleet.acknowledged

    def _record_agents(self, fleet: Fleet) -> None:
        agents, held = fleet.agents, self._remembered.items
        fresh = (agent for agent in agents.values() if agent is not self._agents.get(agent.id))
        now = {agent.id: remember(held.get(agent.id, NOTHING), agent) for agent in fresh}
        changed = {key: value for key, value in now.items() if value != held.get(key, NOTHING)}
        empty = {key for key, value in changed.items() if value == NOTHING}
        # Trouble can come with no new turn to tell it by, so an earlier "seen" must not cover it.
        troubled = {
            key for key in changed if _has_new_trouble(fleet, agents[key], held.get(key, NOTHING), changed[key])
        }
        self._acknowledged.update({}, troubled & self._acknowledged_before.keys())
        self._remembered.update(changed, empty)
        self._agents = agents


def _has_new_trouble(fleet: Fleet, agent: Agent, before: Remembered, now: Remembered) -> bool:
    between_turns = (turn := fleet.turn_of(agent)) is not None and turn.error is None
    new_error = now.error not in (None, before.error)
    return (new_error and between_turns) or now.dropped_at not in (None, before.dropped_at)
