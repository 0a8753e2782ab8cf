"""Who needs a person now. It is built from state and not from events, so it is right after a reconnect."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from paseo_ops.crew.state import State, is_acknowledged
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.permission import Permission
from paseo_ops.fleet.holdings import memory_shortage
from paseo_ops.fleet.liveness import is_dead
from paseo_ops.fleet.progress import standing
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.todos.model import Todo


@dataclass(frozen=True)
class Item:
    kind: Literal["request", "failure", "dead", "dropped", "todo", "memory", "result"]
    since: datetime
    agent: Agent | None = None
    request: Permission | None = None
    todo: Todo | None = None

    @property
    def id(self) -> str:
        return ":".join([self.kind, *(each.id for each in (self.todo, self.agent, self.request) if each)])


@dataclass(frozen=True)
class Inbox:
    needs: list[Item]
    """Longest wait first, after low memory, which can take all the others down."""
    results: list[Item]
    """Newest first."""


@derived
def inbox(fleet: Fleet) -> Inbox:
    needs = list(_todo_items(fleet))
    in_a_todo = {item.agent.id for item in needs if item.agent}
    results = []
    for agent_id, state in fleet.states.items():
        agent = fleet.agents[agent_id]
        if state == State.READY and agent_id not in in_a_todo:
            results.append(Item("result", agent.news_at, agent))
        if state in (State.NEEDS_INPUT, State.FAILED, State.WORKING) or agent_id in fleet.remembered:
            needs += _agent_items(fleet, agent, state)
    needs.sort(key=lambda item: (item.since, item.id))
    if memory_shortage(fleet) is not None:
        needs.insert(0, Item("memory", fleet.now))
    return Inbox(needs, sorted(results, key=lambda item: item.since, reverse=True))


def _agent_items(fleet: Fleet, agent: Agent, state: State) -> Iterator[Item]:
    remembered, acknowledged = fleet.recall(agent), is_acknowledged(agent, fleet.acknowledged.get(agent.id))
    for request in agent.pending_permissions:
        yield Item("request", remembered.asked_at.get(request.id, agent.updated_at), agent, request)
    if state == State.FAILED and not acknowledged:
        yield Item("failure", agent.news_at, agent)
    elif remembered.dropped_at and not acknowledged:
        yield Item("dropped", remembered.dropped_at, agent)
    elif is_dead(fleet, agent):
        yield Item("dead", agent.updated_at, agent)


def _todo_items(fleet: Fleet) -> Iterator[Item]:
    for todo in fleet.todos.values():
        if not (run := todo.run) or todo.done or todo.deleted_at or todo.queued:
            continue
        # A failed agent is an item of its own; a launch that failed has no failed agent to be one.
        if standing(fleet, run).needs_a_decision or run.failed_to_launch:
            yield Item("todo", run.changed_at or run.started_at, fleet.agents.get(run.agent_id or ""), todo=todo)
