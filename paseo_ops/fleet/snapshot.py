"""The Fleet: one frozen picture of everything. What is derived from it is computed once, however many watch."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from paseo_ops.crew.forest import Forest
from paseo_ops.crew.remembered import NOTHING, Remembered
from paseo_ops.crew.state import RANK, State, state_of
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.view import DaemonView
from paseo_ops.memory.alarms import Alarm
from paseo_ops.memory.known import KnownAgent, KnownWorkspace
from paseo_ops.memory.model import Instance, Sample
from paseo_ops.peers.peer import Peer
from paseo_ops.storage.settings import DEFAULTS, Settings
from paseo_ops.todos.model import Run, Todo
from paseo_ops.turns.model import Turn
from paseo_ops.words import distinct

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Fleet:
    daemon: DaemonView
    now: datetime
    sample: Sample | None = None
    """None before the first scan, and when the daemon is on another host."""
    todos: Mapping[str, Todo] = field(default_factory=dict)
    settings: Settings = DEFAULTS
    acknowledged: Mapping[str, datetime] = field(default_factory=dict)
    """By agent, the time of the latest news that someone marked as seen."""
    remembered: Mapping[str, Remembered] = field(default_factory=dict)
    latest_turns: Mapping[str, Turn] = field(default_factory=dict)
    """By agent, the last that it finished. It may be in another by now."""
    known_agents: Mapping[str, KnownAgent] = field(default_factory=dict)
    known_workspaces: Mapping[str, KnownWorkspace] = field(default_factory=dict)
    alarms: Mapping[str, Alarm] = field(default_factory=dict)
    """By agent, of its memory."""
    peers: tuple[Peer, ...] = ()
    """As listed. `other_hosts` leaves out this host and the repeats."""
    host_name: str = ""
    boot_id: str = ""
    """Tells this server's own status from a peer's."""
    memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def agents(self) -> Mapping[str, Agent]:
        """Archived ones too."""
        return self.daemon.agents

    @cached_property
    def states(self) -> dict[str, State]:
        """Of the agents that are not archived."""
        return {
            agent.id: state_of(agent, self.acknowledged.get(agent.id), self.recall(agent).error is not None)
            for agent in self.agents.values()
            if not agent.archived_at
        }

    @cached_property
    def forest(self) -> Forest:
        states = self.states
        agents = {agent_id: self.agents[agent_id] for agent_id in states}
        return Forest(agents, lambda agent: (RANK[states[agent.id]], agent.created_at, agent.id))

    @cached_property
    def lineage(self) -> Forest:
        """With archived agents, whose cost still counts."""
        return self.forest if len(self.agents) == len(self.states) else Forest(self.agents)

    @cached_property
    def runs(self) -> dict[str, tuple[Todo, Run]]:
        """By agent id."""
        kept = (todo for todo in self.todos.values() if not todo.deleted_at)
        return {run.agent_id: (todo, run) for todo in kept for run in todo.runs if run.agent_id}

    @cached_property
    def workspace_labels(self) -> dict[str, str]:
        return distinct({each.id: each.label for each in self.daemon.workspaces.values()})

    @cached_property
    def recent_sample(self) -> Sample | None:
        """The sample, if it is new enough to say something about now."""
        limit = timedelta(seconds=max(90, 2 * self.settings.sample_seconds))
        return self.sample if self.sample and self.now - self.sample.at < limit else None

    def workspace_label(self, workspace_id: str | None) -> str:
        if not workspace_id:
            return "No workspace"
        if label := self.workspace_labels.get(workspace_id):
            return label
        known = self.known_workspaces.get(workspace_id)
        return f"{known.label} (archived)" if known else f"Archived workspace ({workspace_id[-4:]})"

    def recall(self, agent: Agent) -> Remembered:
        return self.remembered.get(agent.id, NOTHING)

    def error_of(self, agent: Agent) -> str | None:
        return agent.last_error or self.recall(agent).error

    def instance(self, agent_id: str) -> Instance | None:
        return self.sample.of_agent(agent_id) if self.sample else None

    def cpu(self, agent_id: str) -> float | None:
        instance = self.recent_sample.of_agent(agent_id) if self.recent_sample else None
        return instance.cpu if instance else None


def derived(function: Callable[Concatenate[Fleet, P], T]) -> Callable[Concatenate[Fleet, P], T]:
    """Keeps a function's results with the Fleet that they were worked out from."""

    @wraps(function)
    def remembering(fleet: Fleet, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (function, args, *kwargs.items())
        if key not in fleet.memo:
            fleet.memo[key] = function(fleet, *args, **kwargs)
        result: T = fleet.memo[key]
        return result

    return remembering
