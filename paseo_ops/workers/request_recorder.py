"""Stores what the daemon forgets about agents: their requests, errors and costs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from paseo_ops.crew.ledger import LedgerEntry, LedgerStore
from paseo_ops.crew.remembered import NOTHING, Remembered, remember
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.cost import cost_of
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop
from paseo_ops.storage.key_values import KeyValueStore


@dataclass
class RequestRecorder:
    fleet: Callable[[], Fleet]
    remembered: KeyValueStore[Remembered]
    acknowledged: KeyValueStore[datetime]
    ledger: LedgerStore

    def __post_init__(self) -> None:
        self.loop = Loop("recorder", self._step)
        self._agents: Mapping[str, Agent] = {}
        self._acknowledged_before = self.acknowledged.items

    def _step(self) -> None:
        fleet = self.fleet()
        if fleet.daemon.connected and fleet.daemon.server and fleet.agents is not self._agents:
            self.ledger.open(fleet.daemon.server.server_id)
            self._record_agents(fleet)
        self._acknowledged_before = fleet.acknowledged

    def _record_agents(self, fleet: Fleet) -> None:
        agents, held, entries = fleet.agents, self.remembered.items, self.ledger.ledger.entries

        fresh = [agent for key, agent in agents.items() if agent is not self._agents.get(key)]
        now = {agent.id: remember(held.get(agent.id, NOTHING), agent, cost_of(fleet, agent)) for agent in fresh}
        # An archived, unloaded agent keeps only its cost, in the ledger, which snapshots need not iterate over.
        archived = {
            agent.id: LedgerEntry(agent.parent_id, agent.workspace_id, now.pop(agent.id).cost)
            for agent in fresh
            if agent.archived_at and not agent.loaded
        }
        changed = {key: value for key, value in now.items() if value != held.get(key, NOTHING)}
        empty = {key for key, value in changed.items() if value == NOTHING}
        # An error or a dropped request can come without a new turn, so an earlier Mark as seen must not hide it.
        troubled = {
            key for key in changed if _has_new_trouble(fleet, agents[key], held.get(key, NOTHING), changed[key])
        }
        # A cost is written to its new place before it leaves the old.
        self.ledger.update({key: entry for key, entry in archived.items() if entry != entries.get(key)}, set())
        self.acknowledged.update({}, (troubled | archived.keys()) & self._acknowledged_before.keys())
        self.remembered.update(changed, empty | (archived.keys() & held.keys()))
        self.ledger.update({}, now.keys() & entries.keys())
        self._agents = agents


def _has_new_trouble(fleet: Fleet, agent: Agent, before: Remembered, now: Remembered) -> bool:
    between_turns = (turn := fleet.turn_of(agent)) is not None and turn.error is None
    new_error = now.error not in (None, before.error)
    return (new_error and between_turns) or now.dropped_at not in (None, before.dropped_at)
