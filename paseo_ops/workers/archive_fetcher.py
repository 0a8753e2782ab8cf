"""Fetches by id the few archived agents that are in use, and drops the others from the mirror."""

import heapq
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Set

from paseo_ops.clock import EPOCH
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import NoReply, Rejected, Unreachable
from paseo_ops.daemon.handshake import Server
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop
from paseo_ops.memory.model import OwnerKind
from paseo_ops.todos.model import Todo

KEEP_SECONDS = 120.0
"""Seconds to keep an archived agent after it arrived or was last shown, so that every worker and tab sees it."""
DONE_TODOS = 100
"""How many of the latest done todos keep their agents, which may still be reviewed or resumed."""
MAX_TIME_SHARE = 0.01
"""The largest share of the daemon's time to spend on fetching. Agents that a page shows are exempt."""
BURST = 2.0
"""Seconds of fetching that are allowed in a burst before `MAX_TIME_SHARE` applies."""
BATCH = 0.2
"""Seconds of fetching after which the agents found so far are handed to the mirror."""
TIMEOUT = 3.0


class ArchiveFetcher:
    def __init__(self, commands: Commands, fleet: Callable[[], Fleet]) -> None:
        self.loop = Loop("archivist", self._step, rest=0.2)
        self._commands = commands
        self._fleet = fleet
        self._server: Server | None = None
        self._found: dict[str, bool] = {}
        """Whether the daemon had each agent that was fetched on this connection and is not in the mirror yet."""
        self._shown_until: dict[str, float] = {}
        self._arrived_at: dict[str, float] = {}
        self._credit, self._credited_at = BURST, time.monotonic()
        self._todo_agents: tuple[Mapping[str, Todo] | None, list[str]] = None, []

    def want(self, agent_ids: Iterable[str | None]) -> None:
        """Asks for the agents that a page shows. Those that are archived appear in one of the next snapshots."""
        wanted = dict.fromkeys(filter(None, agent_ids), time.monotonic() + KEEP_SECONDS)
        self._shown_until.update(wanted)
        if any(agent_id not in self._fleet().agents and agent_id not in self._found for agent_id in wanted):
            self.loop.wake()

    def wait_for(self, agent_id: str) -> None:
        """Waits until the published snapshot has the agent, the daemon says that it has none, or `TIMEOUT`."""
        self.want([agent_id])
        deadline = time.monotonic() + TIMEOUT
        while agent_id and self._fleet().daemon.connected and time.monotonic() < deadline:
            if agent_id in self._fleet().agents or self.is_unknown(agent_id):
                return
            time.sleep(0.02)

    def is_unknown(self, agent_id: str) -> bool:
        """Whether the daemon has said that it has no such agent."""
        return self._found.get(agent_id) is False

    def _step(self) -> float | None:
        fleet, now = self._fleet(), time.monotonic()
        if not (fleet.daemon.connected and fleet.daemon.server):
            return None
        if fleet.daemon.server is not self._server:
            self._server, self._found, self._todo_agents = fleet.daemon.server, {}, (None, [])
        self._found = {agent_id: found for agent_id, found in self._found.items() if agent_id not in fleet.agents}
        for agent_id, until in list(self._shown_until.items()):
            if until < now:
                del self._shown_until[agent_id]
                self._found.pop(agent_id, None)
        shown = list(self._shown_until)
        wanted = dict.fromkeys([*shown, *self._in_use(fleet)])
        absent = [agent_id for agent_id in wanted if agent_id not in fleet.agents and agent_id not in self._found]
        try:
            self._drop_unused(fleet, wanted.keys(), now)
            return self._fetch(absent, set(shown))
        except (Unreachable, NoReply):
            return KEEP_SECONDS  # A reconnect wakes this worker sooner.

    def _in_use(self, fleet: Fleet) -> Iterator[str]:
        """The ids of the agents in use, the most urgent first. Most of them are not archived."""
        if fleet.sample:
            yield from (owner.id for owner in fleet.sample.instances if owner.kind == OwnerKind.AGENT)
        if fleet.todos is not self._todo_agents[0]:
            self._todo_agents = fleet.todos, _agents_of(fleet.todos.values(), self._server)
        yield from self._todo_agents[1]
        for root in fleet.tree.agents.keys() - fleet.tree.parent.keys():
            agent, above = fleet.agents.get(root), set[str]()
            while agent and (parent := agent.parent_id) and parent not in above:
                above.add(parent)
                agent = fleet.agents.get(parent)
            yield from above
        # These were archived or deleted unobserved, and the request recorder has yet to move their cost to the ledger.
        yield from (fleet.remembered.keys() | fleet.acknowledged.keys()) - fleet.agents.keys()

    def _drop_unused(self, fleet: Fleet, wanted: Set[str], now: float) -> None:
        archived = fleet.agents.keys() - fleet.states.keys() if len(fleet.agents) > len(fleet.states) else set()
        self._arrived_at = {agent_id: self._arrived_at.get(agent_id, now) for agent_id in archived}
        spare = (agent_id for agent_id in archived - wanted if now - self._arrived_at[agent_id] >= KEEP_SECONDS)
        if recorded := [agent_id for agent_id in spare if agent_id in fleet.ledger.entries]:
            self._commands.client.forget(recorded)

    def _fetch(self, absent: list[str], shown: Set[str]) -> float | None:
        began, found, unknown = time.monotonic(), [], set()
        self._credit = min(BURST, self._credit + MAX_TIME_SHARE * (began - self._credited_at))
        self._credited_at, pause = began, None
        try:
            for agent_id in absent:
                asked_at = time.monotonic()
                if asked_at - began > BATCH or (self._credit <= 0 and agent_id not in shown):
                    pause = max(0, -self._credit / MAX_TIME_SHARE)
                    break
                try:
                    agent = self._commands.agent(agent_id)
                except Rejected:
                    agent = None
                self._credit -= time.monotonic() - asked_at
                # The daemon also takes a title, or the start of an id.
                if agent and agent.id == agent_id:
                    found.append(agent)
                else:
                    unknown.add(agent_id)
        finally:
            if found:
                self._commands.client.adopt(found)
            self._found |= {agent.id: True for agent in found} | dict.fromkeys(unknown, False)
        return pause


def _agents_of(todos: Iterable[Todo], server: Server | None) -> list[str]:
    launched = [todo for todo in todos if todo.runs and not todo.deleted_at]
    done = heapq.nlargest(DONE_TODOS, (todo for todo in launched if todo.done), lambda todo: todo.completed_at or EPOCH)
    runs = (run for todo in [*(todo for todo in launched if not todo.done), *done] for run in todo.runs)
    return [run.agent_id for run in runs if run.agent_id and server and run.server_id in (None, server.server_id)]
