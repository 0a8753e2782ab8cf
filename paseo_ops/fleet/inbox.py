"""Who needs a person now. It is built from state and not from events, so it is right after a reconnect."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.permission import Permission
from paseo_ops.fleet.deliveries import to_review
from paseo_ops.fleet.memory import memory_shortage, unacknowledged_runaways
from paseo_ops.fleet.progress import effective_status, in_line
from paseo_ops.fleet.queue import stuck
from paseo_ops.fleet.snapshot import Fleet, derived, stall
from paseo_ops.todos.model import Todo
from paseo_ops.turns.model import TurnOutcome

AgentKind = Literal["request", "failure", "dead", "dropped", "cut_off", "silent", "looping"]
InboxKind = Literal[AgentKind, "todo", "memory", "runaway", "queue", "result"]


@dataclass(frozen=True)
class InboxItem:
    kind: InboxKind
    since: datetime
    agent: Agent | None = None
    request: Permission | None = None
    todo: Todo | None = None

    @property
    def id(self) -> str:
        return ":".join([self.kind, *(each.id for each in (self.todo, self.agent, self.request) if each)])


@dataclass(frozen=True)
class Inbox:
    needs: list[InboxItem]
    """Longest wait first, after what holds up all the others: low memory, agents that take too much, a stuck queue."""
    results: list[InboxItem]
    """Newest first."""


@derived
def inbox(fleet: Fleet) -> Inbox:
    needs, results = list[InboxItem](), list[InboxItem]()
    at_rest = (State.IDLE, State.CLOSED)
    for agent_id, state in fleet.states.items():
        if state in at_rest and agent_id not in fleet.remembered:
            continue
        for item in _agent_items(fleet, fleet.agents[agent_id]):
            (results if item.kind == "result" else needs).append(item)
    # List each event once: an interrupted agent replaces its todo's item, which replaces the agent's result.
    interrupted = {item.agent.id for item in needs if item.agent and item.kind in ("dropped", "cut_off")}
    todos = [item for item in _todo_items(fleet) if not (item.agent and item.agent.id in interrupted)]
    in_a_todo = {item.agent.id for item in todos if item.agent} | {run.agent_id for _, run in to_review(fleet).values()}
    in_a_todo |= {run.agent_id for _, run in in_line(fleet)}
    results = [item for item in results if item.agent and item.agent.id not in in_a_todo]
    needs += todos
    needs.sort(key=lambda item: (item.since, item.id))
    if held := stuck(fleet):
        needs.insert(0, InboxItem("queue", held.since))
    needs[:0] = [InboxItem("runaway", alarm.raised_at, it.agent) for it, alarm in unacknowledged_runaways(fleet)]
    if memory_shortage(fleet) is not None:
        needs.insert(0, InboxItem("memory", fleet.now))
    return Inbox(needs, sorted(results, key=lambda item: item.since, reverse=True))


def news(fleet: Fleet, agent: Agent) -> InboxItem | None:
    """The agent's Inbox item that Mark as seen would remove, if any."""
    if agent.archived_at or fleet.is_acknowledged(agent) or fleet.is_dead(agent):
        return None
    if dropped_at := fleet.dropped_at(agent):
        return InboxItem("dropped", dropped_at, agent)
    if (state := fleet.states.get(agent.id)) == State.FAILED:
        is_cut_off = fleet.outcome_of(agent) == TurnOutcome.CUT_OFF
        return InboxItem("cut_off" if is_cut_off else "failure", fleet.news_at(agent), agent)
    return InboxItem("result", fleet.news_at(agent), agent) if state == State.READY else None


def _agent_items(fleet: Fleet, agent: Agent) -> Iterator[InboxItem]:
    for request in agent.pending_permissions:
        yield InboxItem("request", fleet.recall(agent).asked_since(agent, request), agent, request)
    if fleet.is_dead(agent):
        yield InboxItem("dead", agent.updated_at, agent)
    elif stalled := stall(fleet, agent):
        yield InboxItem(stalled.kind, stalled.since, agent)
    elif item := news(fleet, agent):
        yield item


def _todo_items(fleet: Fleet) -> Iterator[InboxItem]:
    for todo, run in fleet.newest_runs:
        if todo.done or todo.queued:
            continue
        # A failed agent has its own item. A failed launch has no agent, so its todo is listed.
        if effective_status(fleet, run).needs_a_decision or run.failed_to_launch or run.stopped_at_limit:
            yield InboxItem("todo", run.changed_at or run.started_at, fleet.agent_of(run), todo=todo)
