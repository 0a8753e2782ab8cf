"""The Fleet: an immutable snapshot of everything, and the caches that compute what is derived from it once."""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property, wraps
from typing import Any, Concatenate, Literal, NamedTuple, ParamSpec, TypeVar

from paseo_ops.checks.model import Job
from paseo_ops.crew.ledger import EMPTY_LEDGER, Ledger
from paseo_ops.crew.remembered import NOTHING, Remembered
from paseo_ops.crew.state import RANK, State, is_acknowledged, outcome_of, state_of
from paseo_ops.crew.tree import AgentTree
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.handshake import Server
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.memory.alarms import Alarm
from paseo_ops.memory.known import KnownAgent, KnownWorkspace
from paseo_ops.memory.model import DAEMON, Instance, Sample
from paseo_ops.peers.model import Peer
from paseo_ops.storage.settings import DEFAULTS, Settings
from paseo_ops.todos.model import Run, Todo, TodoRun
from paseo_ops.turns.activity import TurnActivity
from paseo_ops.turns.bookmark import Bookmark, has_moved_on
from paseo_ops.turns.model import DayCost, Turn, TurnOutcome
from paseo_ops.words import distinct

P = ParamSpec("P")
T = TypeVar("T")

START_GRACE = timedelta(seconds=15)  # Claude starts its process only when a turn needs it.
BACKGROUND_TIMEOUT = timedelta(hours=1)
"""A background job that outlasts this is more likely a server, and must not keep the agent's result from a person."""


class SnapshotCache(NamedTuple):
    server: Server
    facts: tuple[Mapping[str, object], ...]
    """The inputs of `states`, each keyed by agent. An unloaded agent's state changes only when one of these does."""
    states: Mapping[str, State]
    tree: AgentTree
    lineage: AgentTree

    def outdated(self, facts: tuple[Mapping[str, object], ...]) -> set[str]:
        changed = set[str]()
        for before, now in zip(self.facts, facts, strict=True):
            if now is not before:
                changed |= {key for key, value in now.items() if before.get(key) is not value}
                changed |= before.keys() - now.keys()
        return changed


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
    """Each agent's last finished turn. The agent may be in another by now."""
    bookmarks: Mapping[str, Bookmark] = field(default_factory=dict)
    activities: Mapping[str, TurnActivity] = field(default_factory=dict)
    """What each agent's open turn is doing, up to two seconds old. `activity_of` checks that it is still open."""
    day_cost: DayCost | None = None
    """The cost of the last day that was summed. `fleet.cost.cost_today` checks that this is today."""
    worked_at: Mapping[tuple[str, str], datetime] = field(default_factory=dict)
    """By provider and model, the latest start of a turn that completed."""
    ledger: Ledger = EMPTY_LEDGER
    known_agents: Mapping[str, KnownAgent] = field(default_factory=dict)
    known_workspaces: Mapping[str, KnownWorkspace] = field(default_factory=dict)
    alarms: Mapping[str, Alarm] = field(default_factory=dict)
    """Memory alarms, by agent."""
    jobs: Mapping[str, Job] = field(default_factory=dict)
    """By agent, the check or merge of its branch."""
    peers: tuple[Peer, ...] = ()
    """The peers as configured. `other_hosts` leaves out this host and duplicates."""
    host_name: str = ""
    boot_id: str = ""
    """Tells this server's own status from a peer's."""
    cache: SnapshotCache | None = field(default=None, repr=False)
    memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    memo_locks: dict[Hashable, threading.Lock] = field(default_factory=dict, init=False, repr=False)

    @property
    def agents(self) -> Mapping[str, Agent]:
        """The daemon's agents by id, including the archived ones that are in use."""
        return self.daemon.agents

    @cached_property
    def states(self) -> dict[str, State]:
        """The state of each agent that is not archived."""
        if not (earlier := self._earlier):
            return {agent.id: self._state(agent) for agent in self.agents.values() if not agent.archived_at}
        states = dict(earlier.states)
        # Only a loaded agent's state changes with time. Filtering by state first skips the many closed agents.
        live = (key for key, state in states.items() if state is not State.CLOSED)
        loaded = [key for key in live if key in self.agents and self.agents[key].loaded]
        for key in earlier.outdated(self._facts).union(loaded):
            if (agent := self.agents.get(key)) and not agent.archived_at:
                states[key] = self._state(agent)
            else:
                states.pop(key, None)
        return states

    @cached_property
    def in_state(self) -> dict[State, list[str]]:
        found: dict[State, list[str]] = {state: [] for state in State}
        for agent_id, state in self.states.items():
            found[state].append(agent_id)
        return found

    @property
    def _facts(self) -> tuple[Mapping[str, object], ...]:
        return self.agents, self.latest_turns, self.bookmarks, self.remembered, self.acknowledged

    @property
    def _earlier(self) -> SnapshotCache | None:
        same_connection = self.cache and self.daemon.connected and self.cache.server is self.daemon.server
        return self.cache if same_connection else None

    def to_cache(self) -> SnapshotCache | None:
        server = self.daemon.server if self.daemon.connected else None
        return SnapshotCache(server, self._facts, self.states, self.tree, self.lineage) if server else None

    def _state(self, agent: Agent) -> State:
        """An unloaded agent's state is cached, so it must depend only on `_facts` and the connection."""
        if self.is_dead(agent):
            return State.FAILED
        outcome = self.outcome_of(agent)
        # A crash leaves any status behind. Records read from disk, though, cannot say who is loaded.
        closed = not agent.loaded and (self.daemon.server is not None or outcome == TurnOutcome.CUT_OFF)
        unread = self.recall(agent).is_unread(agent)
        state = state_of(agent, outcome, unread, self.is_acknowledged(agent), closed or agent.status == "closed")
        return State.WORKING if state in (State.READY, State.IDLE) and self.works_in_background(agent) else state

    @cached_property
    def tree(self) -> AgentTree:
        states, agents = self.states, self.agents
        if len(agents) > len(states):
            agents = {agent_id: agents[agent_id] for agent_id in states}
        earlier = self.cache.tree if self.cache else None
        return AgentTree(agents, lambda agent: (RANK[states[agent.id]], agent.created_at, agent.id), earlier)

    @cached_property
    def lineage(self) -> AgentTree:
        """Like `tree`, but including the archived agents that `agents` has."""
        if len(self.agents) == len(self.states):
            return self.tree
        return AgentTree(self.agents, earlier=self.cache.lineage if self.cache else None)

    @cached_property
    def runs(self) -> dict[str, TodoRun]:
        """The runs of undeleted todos, by agent id."""
        kept = (todo for todo in self.todos.values() if not todo.deleted_at)
        return {run.agent_id: TodoRun(todo, run) for todo in kept for run in todo.runs if run.agent_id}

    @cached_property
    def newest_runs(self) -> list[TodoRun]:
        """The newest run of each undeleted todo that has one."""
        return [TodoRun(todo, run) for todo in self.todos.values() if (run := todo.run) and not todo.deleted_at]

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

    def is_background(self, agent: Agent) -> bool:
        """Whether Paseo hides the agent from its own lists and notifications."""
        workspace = self.daemon.workspaces.get(agent.workspace_id or "")
        return agent.background or (workspace is not None and workspace.background)

    def agent_of(self, run: Run | None) -> Agent | None:
        return self.agents.get(run.agent_id or "") if run else None

    def has_job(self, agent_id: str | None) -> bool:
        """Whether a check or a merge of the agent's branch is under way."""
        return (job := self.jobs.get(agent_id or "")) is not None and not job.failure

    def recall(self, agent: Agent) -> Remembered:
        return self.remembered.get(agent.id, NOTHING)

    def turn_of(self, agent: Agent) -> Turn | None:
        """The agent's latest finished turn, unless it is in another or has had one that the journal lacks."""
        turn = self.latest_turns.get(agent.id)
        return turn if turn and not (agent.active_turn or has_moved_on(agent, turn.ended_at)) else None

    def activity_of(self, agent: Agent) -> TurnActivity | None:
        """What the agent is doing now, if it is known to be in a turn."""
        activity, turn = self.activities.get(agent.id), agent.active_turn
        return activity if activity and turn and turn.turn_id == activity.turn_id and self.daemon.connected else None

    def outcome_of(self, agent: Agent) -> TurnOutcome:
        bookmark = None if agent.active_turn else self.bookmarks.get(agent.id)
        unwritten = bookmark.unwritten_outcome(agent) if bookmark else None
        return unwritten or outcome_of(agent, self.turn_of(agent), self.recall(agent).error is not None)

    def error_of(self, agent: Agent) -> str | None:
        turn = self.turn_of(agent)
        if turn and (turn.error or agent.status != "error"):
            return turn.error
        return agent.last_error or self.recall(agent).error

    def news_at(self, agent: Agent) -> datetime:
        """When the agent's latest turn ended, from the journal or else from Paseo's record."""
        turn = self.turn_of(agent)
        return turn.ended_at if turn else agent.recorded_news_at

    def last_used(self, agent: Agent) -> datetime:
        if agent.active_turn:
            return agent.active_turn.started_at
        return self.news_at(agent)

    def is_acknowledged(self, agent: Agent) -> bool:
        return is_acknowledged(agent, self.turn_of(agent), self.acknowledged.get(agent.id))

    def dropped_at(self, agent: Agent) -> datetime | None:
        """When the agent made a request that was dropped, so that nobody can answer it any more."""
        at, turn = self.recall(agent).dropped_at, self.turn_of(agent)
        if not at or not turn:
            return at
        # While paseo-ops was not looking, it may have been answered and gone on, or been prompted by another agent.
        went_on = turn.outcome in (TurnOutcome.UNKNOWN, TurnOutcome.FAILED) and turn.ended_at > at
        return None if went_on or turn.started_at > at else at

    def is_dead(self, agent: Agent) -> bool:
        """Whether Paseo lists the agent as running, though its runtime or its process is gone."""
        if agent.status != "running" or not self.daemon.connected:
            return False
        if not agent.loaded:
            # A status left over from before a daemon crash, until the journal has that turn.
            return self.outcome_of(agent) != TurnOutcome.CUT_OFF
        sample = self.recent_sample
        # OpenCode's agents share one unmarked server, so having no process is normal for them.
        if sample is None or DAEMON not in sample.instances or agent.is_opencode:
            return False
        if sample.instances[DAEMON].unreadable:
            return False  # Any of the daemon's children whose marker cannot be read may be this agent.
        instance = sample.of_agent(agent.id)
        return sample.at - agent.updated_at > START_GRACE and not (instance and instance.attached)

    def has_background_work(self, agent: Agent) -> bool:
        """Whether a job outlasts the agent's turn, by the daemon's count (from 0.16) or by its shell processes."""
        if agent.running or not (agent.loaded and self.daemon.connected):
            return False
        instance = self.recent_sample.of_agent(agent.id) if self.recent_sample else None
        return agent.background_tasks > 0 or (instance is not None and instance.runs_a_command)

    def works_in_background(self, agent: Agent) -> bool:
        """Whether a background job makes the agent count as working, and not as waiting for a person."""
        return self.has_background_work(agent) and self.now - self.news_at(agent) < BACKGROUND_TIMEOUT

    def instance(self, agent_id: str) -> Instance | None:
        return self.sample.of_agent(agent_id) if self.sample else None

    def cpu(self, agent_id: str) -> float | None:
        instance = self.recent_sample.of_agent(agent_id) if self.recent_sample else None
        return instance.cpu if instance else None


def derived(function: Callable[Concatenate[Fleet, P], T]) -> Callable[Concatenate[Fleet, P], T]:
    """Memoizes a function of a Fleet on that Fleet, so that all viewers share one result."""

    @wraps(function)
    def remembering(fleet: Fleet, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (function, args, *kwargs.items())
        if key not in fleet.memo:
            with fleet.memo_locks.setdefault(key, threading.Lock()):  # A change wakes all the viewers at once.
                if key not in fleet.memo:
                    fleet.memo[key] = function(fleet, *args, **kwargs)
        result: T = fleet.memo[key]
        return result

    return remembering


class Stall(NamedTuple):
    """An open turn that makes no progress."""

    kind: Literal["silent", "looping"]
    since: datetime
    activity: TurnActivity


def stall(fleet: Fleet, agent: Agent) -> Stall | None:
    """The watchdog's verdict on a live agent's open turn. One that has stopped in the middle of a loop is silent."""
    if not (activity := fleet.activity_of(agent)) or agent.blocking_requests or fleet.is_dead(agent):
        return None
    if (minutes := fleet.settings.silent_minutes) and activity.silence >= timedelta(minutes=minutes):
        return Stall("silent", activity.heard_at, activity)
    return Stall("looping", activity.loop[0].since, activity) if activity.loop else None
