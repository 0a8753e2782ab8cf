"""Records each memory sample's history, alarms and owners' names, and asks for a sample when shells may change."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.daemon.timeline import Streamed
from paseo_ops.daemon.workspace import Workspace
from paseo_ops.fleet.memory import memory_usage, runaways
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop
from paseo_ops.memory.alarms import Alarms
from paseo_ops.memory.history import MemoryHistory, Peak
from paseo_ops.memory.known import KnownAgent, KnownNames, KnownWorkspace
from paseo_ops.memory.model import Instance, OwnerKind, Sample
from paseo_ops.memory.sampler import Sampler
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.words import shortened

CHARTED = 6
"""How many workspaces a chart names. The rest are "other"."""


@dataclass
class MemoryRecorder:
    fleet: Callable[[], Fleet]
    history: MemoryHistory
    colours: KeyValueStore[int]
    alarms: Alarms
    known: KnownNames
    workspaces_on_disk: Callable[[], list[Workspace]]

    def __post_init__(self) -> None:
        self.loop = Loop("memory-recorder", self._step)
        self._looked_for: set[str] = set()
        self._daemon: DaemonView | None = None
        self._sample: Sample | None = None

    def _step(self) -> None:
        fleet = self.fleet()
        # Until the first attempt to connect ends, no process can be put in its workspace.
        sample = fleet.sample if fleet.daemon.where else None
        holding = {owner.id for owner in sample.instances if owner.kind == OwnerKind.AGENT} if sample else set()
        if sample:  # Alarms come first, because only they keep working when the disk is full.
            self.alarms.observe(sample.at, {key: each.too_large for key, each in runaways(fleet).items()}, holding)
        # Record names now: an agent can appear, leave a process and be deleted between two samples.
        if fleet.daemon is not self._daemon:
            unknown = fleet.states.keys() - self.known.agents.items.keys()
            self._remember_agents(fleet, (fleet.agents[key] for key in unknown))
            if not self._daemon or fleet.daemon.workspaces is not self._daemon.workspaces:
                self._remember_workspaces(fleet, fleet.daemon.workspaces.values())
            self._daemon = fleet.daemon
        if sample and sample is not self._sample:
            self._remember_agents(fleet, (holder.agent for holder in memory_usage(fleet).holders))
            self._record(fleet, sample)
            self._name_archived_workspaces(fleet)
            if fleet.daemon.connected:
                self.known.forget_oldest(fleet.states.keys() | holding, fleet.daemon.workspaces.keys())
            self._sample = sample

    def _remember_agents(self, fleet: Fleet, agents: Iterable[Agent]) -> None:
        if not (server := fleet.daemon.server):
            return
        changed = {}
        for agent in agents:
            met = KnownAgent(agent.id, shortened(agent.name), agent.workspace_id or "", server.server_id, fleet.now)
            if not (known := self.known.agents.items.get(agent.id)) or replace(known, met_at=fleet.now) != met:
                changed[agent.id] = met
        self.known.agents.update(changed)

    def _remember_workspaces(self, fleet: Fleet, workspaces: Iterable[Workspace]) -> None:
        known = self.known.workspaces.items
        renamed = (each for each in workspaces if each.id not in known or known[each.id].label != each.label)
        self.known.workspaces.update({each.id: KnownWorkspace(each.label, fleet.now) for each in renamed})

    def _name_archived_workspaces(self, fleet: Fleet) -> None:
        """Reads the names of archived workspaces from the daemon's files, since it does not list them."""
        shown = {*self.colours.items, *(group.workspace_id for group in memory_usage(fleet).groups)}
        if nameless := shown - self.known.workspaces.items.keys() - self._looked_for:
            self._remember_workspaces(fleet, (each for each in self.workspaces_on_disk() if each.id in nameless))
            self._looked_for |= nameless

    def _record(self, fleet: Fleet, sample: Sample) -> None:
        held = memory_usage(fleet)
        # A workspace gets the next colour when it is first large enough to be named, and keeps it.
        largest = (group.workspace_id for group in held.groups[:CHARTED])
        uncoloured = [key for key in largest if key not in self.colours.items]
        next_slot = max(self.colours.items.values(), default=-1) + 1
        self.colours.update({key: slot for slot, key in enumerate(uncoloured, next_slot)})

        everyone: list[tuple[Agent | KnownAgent, Instance]] = [(each.agent, each.instance) for each in held.holders]
        workspaces: dict[str, tuple[int, int]] = {}
        peaks = []
        for agent, instance in everyone + list(held.departed):
            figures, key = instance.figures, agent.workspace_id or ""
            commit, resident = workspaces.get(key, (0, 0))
            workspaces[key] = (commit + figures.size, resident + figures.resident)
            name, workspace = shortened(agent.name, 140), shortened(fleet.workspace_label(key), 140)
            peaks.append(Peak.of(agent.id, name, workspace, sample.at.timestamp(), instance))
        self.history.record(sample.at.timestamp(), fleet.settings.sample_seconds, workspaces, peaks)


def watch_shells(sampler: Sampler, streamed: Streamed | None) -> None:
    """Asks for an early sample when a stream event hints that a background command has started or ended."""
    if streamed is None:
        return
    if item := streamed.event.item:
        output = (item.detail or {}).get("output")
        hinted = isinstance(output, str) and output.startswith("Command ") and "background" in output[:200]
    else:
        # A turn starts or ends, and what the last sample showed may have been a command of that turn.
        instance = sampler.latest.of_agent(streamed.agent_id) if sampler.latest else None
        hinted = instance is not None and instance.runs_a_command
    if hinted:
        sampler.hurry()
