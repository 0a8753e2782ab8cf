"""Where each todo stands, and whether the queue may start another."""

from collections import Counter
from pathlib import PurePath
from typing import NamedTuple

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.fleet.unattended import budget_hold, due_steps
from paseo_ops.todos.model import (
    CLAIMS,
    DELIVERIES,
    RUNNING,
    SAID_DONE,
    WAITS_FOR_A_PERSON,
    Run,
    RunStatus,
    Todo,
    TodoRun,
)
from paseo_ops.todos.order import in_order
from paseo_ops.words import counted, quoted, size

TODO_STATUSES = ("open", "queued", "running", "waiting", "done")


class EffectiveStatus(NamedTuple):
    """A run's status now. Pages, the Inbox, the queue and notifications use this, never the stored status."""

    status: RunStatus
    under_way: bool
    """The run's agent is in a turn. With the status WAITING, that turn waits for an answer to a request."""
    delivered: bool

    @property
    def needs_a_decision(self) -> bool:
        return self.status in WAITS_FOR_A_PERSON and not self.under_way


def effective_status(fleet: Fleet, run: Run) -> EffectiveStatus:
    """The stored status, unless a step is due, or its agent asks, or works after a delivery or in the background."""
    if run.unattended and run.id in due_steps(fleet):
        return EffectiveStatus(RunStatus.QUEUED, False, False)
    agent, delivered = fleet.agent_of(run), run.status in DELIVERIES
    at_work = run.status in CLAIMS and agent and _is_in_a_turn(fleet, agent)
    in_background = run.status == RunStatus.WAITING and not run.briefing and agent and fleet.works_in_background(agent)
    status = RunStatus.WORKING if at_work or in_background else run.status
    if status in RUNNING and _waits_for_an_answer(fleet, run):
        return EffectiveStatus(RunStatus.WAITING, True, delivered)
    return EffectiveStatus(status, status in RUNNING, delivered)


def _waits_for_an_answer(fleet: Fleet, run: Run) -> bool:
    """Whether the agent has a blocking request. Records on disk hold none, so offline use the last seen."""
    agent, remembered = fleet.agent_of(run), fleet.remembered.get(run.agent_id or "")
    return bool((agent and agent.blocking_requests) or (not fleet.daemon.connected and remembered and remembered.asked))


def _is_in_a_turn(fleet: Fleet, agent: Agent) -> bool:
    return agent.at_work and not fleet.is_dead(agent)


def is_under_way(fleet: Fleet, todo: Todo) -> bool:
    return todo.run is not None and effective_status(fleet, todo.run).under_way


def is_briefed(fleet: Fleet, run: Run) -> bool:
    """Whether the run has given its briefing and waits for a go-ahead."""
    now = effective_status(fleet, run)
    return now.status == RunStatus.WAITING and not now.under_way and run.briefing and run.cursor.turns > 0


def has_delivered(fleet: Fleet, agent: Agent) -> bool:
    """Whether the agent has reported its todo done and is idle, so that its changes are ready for review."""
    todo_run = fleet.runs.get(agent.id)
    return todo_run is not None and todo_run.run.status in SAID_DONE and not agent.running


def can_launch(fleet: Fleet, todo: Todo) -> bool:
    return not (todo.done or todo.deleted_at or todo.queued or is_under_way(fleet, todo))


def todo_status(fleet: Fleet, todo: Todo) -> str:
    """One of `TODO_STATUSES`. A done todo counts as running while its agent works, as after a review."""
    status = effective_status(fleet, todo.run).status if todo.run else None
    if todo.queued or (todo.done and status not in RUNNING):
        return "done" if todo.done else "queued"
    if status in (*RUNNING, RunStatus.CHECKING):
        return "running"
    return "queued" if status == RunStatus.QUEUED else "waiting" if status in WAITS_FOR_A_PERSON else "open"


@derived
def todo_counts(fleet: Fleet) -> Counter[str]:
    return Counter(todo_status(fleet, todo) for todo in fleet.todos.values() if not todo.deleted_at)


@derived
def queue(fleet: Fleet) -> list[Todo]:
    return in_order(todo for todo in fleet.todos.values() if todo.queued and not (todo.done or todo.deleted_at))


@derived
def at_work(fleet: Fleet) -> list[TodoRun]:
    """The runs that take a slot, even if they wait on a request or their todo was ticked, deleted or relaunched."""

    def takes_one(todo: Todo, run: Run) -> bool:
        if (agent := fleet.agent_of(run)) and _is_in_a_turn(fleet, agent):
            return True
        return not todo.deleted_at and effective_status(fleet, run).under_way  # A deleted todo's run is not tracked.

    return [TodoRun(todo, run) for todo in fleet.todos.values() for run in todo.runs if takes_one(todo, run)]


def slot_hold(fleet: Fleet) -> str | None:
    running, limit = len(at_work(fleet)), fleet.settings.max_running
    return f"Waits for a free slot: {running} running, and the limit is {limit}." if running >= limit else None


def directory_hold(fleet: Fleet, directory: str) -> str | None:
    """Why no other agent may start in this shared directory now, if there is a reason."""
    wanted = PurePath(directory)
    for todo, run in at_work(fleet):
        taken = PurePath(run.launch.directory)
        # Until its worktree is made, a run has its project's directory.
        inside = wanted.is_relative_to(taken) and not (run.branch and not run.workspace_id)
        if inside or (taken.is_relative_to(wanted) and not run.branch):
            return (
                f"Waits for {quoted(todo.title)}, whose agent is at work in {taken}. With a worktree it would not wait."
            )
    return None


def message_hold(fleet: Fleet, run: Run) -> str | None:
    """Why a run that is at rest may not start its next turn yet."""
    if not fleet.daemon.connected or run.agent_id not in fleet.states:
        return "Waits for the daemon."
    if (step := due_steps(fleet).get(run.id)) and step.not_before > fleet.now:
        return f"Waits until {step.not_before.astimezone():%a %H:%M %Z}."
    return slot_hold(fleet) or (None if run.branch else directory_hold(fleet, run.launch.directory))


@derived
def in_line(fleet: Fleet) -> list[TodoRun]:
    """The runs whose next message waits for a slot, longest wait first. They go before every queued todo."""
    runs, due = fleet.newest_runs, due_steps(fleet)
    waiting = (it for it in runs if (it.run.go_ahead and not it.todo.done) or (it.run.agent_id and it.run.id in due))
    return sorted(waiting, key=lambda it: it.run.changed_at or it.run.started_at)


def next_in_line(fleet: Fleet) -> TodoRun | None:
    return next((it for it in in_line(fleet) if not message_hold(fleet, it.run)), None)


def queue_hold(fleet: Fleet) -> str | None:
    """What the head of the queue waits for, apart from memory."""
    if fleet.settings.queue_paused:
        return "The queue is paused."
    if not fleet.daemon.connected:
        return "Waits for the daemon."
    if hold := budget_hold(fleet) or slot_hold(fleet):
        return hold
    if first := next_in_line(fleet):
        return f"Waits for {quoted(first.todo.title)}, which has begun and goes first."
    return waiting_hold(fleet)


def waiting_hold(fleet: Fleet) -> str | None:
    if (waiting := todo_counts(fleet)["waiting"]) < (limit := fleet.settings.max_waiting):
        return None
    return f"Waits for you: {counted(waiting, 'todo waits', 'todos wait')} for a person, and the limit is {limit}."


def memory_hold(fleet: Fleet) -> str | None:
    floor = fleet.settings.memory_floor
    if not floor:
        return None
    if fleet.sample is None:
        return "The memory of the daemon's host is unknown. Set the memory floor to 0 to go on without it."
    headroom = fleet.sample.host.headroom
    return f"Waits for memory: {size(headroom)} is free, and the floor is {size(floor)}." if headroom < floor else None
