"""The queue as a whole, for someone who is away: whether it is stuck, and what it came to once it has run empty."""

from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from paseo_ops.crew.ledger import Spend
from paseo_ops.fleet import progress
from paseo_ops.fleet.cost import spend_with_descendants
from paseo_ops.fleet.deliveries import check_is_due, to_review
from paseo_ops.fleet.queueing import outage_of, passed_over, prompt_fault, queue_head
from paseo_ops.fleet.snapshot import Fleet, derived, stall
from paseo_ops.fleet.unattended import budget_hold
from paseo_ops.todos.model import Run, RunStatus, Todo
from paseo_ops.todos.sequence import quoted

DAEMON_AWAY_TIMEOUT = timedelta(minutes=5)
LONGEST_NIGHT = timedelta(days=4)


class Stuck(NamedTuple):
    """The queue has work, and cannot move until a person acts."""

    first: Todo
    cause: str
    """The cause in words that are safe for a notification, unlike `detail`, which can name files."""
    detail: str
    since: datetime


class Morning(NamedTuple):
    last_run: Run
    counts: Counter[str]
    spend: Spend


@derived
def stuck(fleet: Fleet) -> Stuck | None:
    """Why the queue cannot move, if it cannot. A paused queue is not stuck, since a person chose that."""
    work = [*(it.todo for it in progress.in_line(fleet)), *progress.queue(fleet)]
    if not work or fleet.settings.queue_paused or not (found := _obstacle(fleet)):
        return None
    changes = (run.changed_at or run.started_at for todo in fleet.todos.values() if (run := todo.run))
    return Stuck(work[0], *found, max([work[0].updated_at, *changes]))


def _obstacle(fleet: Fleet) -> tuple[str, str] | None:
    queue, is_moving = progress.queue(fleet), any(_can_progress(fleet, it.run) for it in fleet.newest_runs)
    if not fleet.daemon.connected:
        is_gone = fleet.daemon.lost_at and fleet.now - fleet.daemon.lost_at > DAEMON_AWAY_TIMEOUT
        return ("The daemon is away.", "") if is_gone else None
    if (hold := progress.slot_hold(fleet)) and not any(_turn_will_end(fleet, it.run) for it in progress.at_work(fleet)):
        return "Every agent that has a slot needs you.", hold
    if not queue:
        return None
    if hold := budget_hold(fleet):
        return "The day's budget is spent.", hold
    if progress.todo_counts(fleet)["waiting"] - _briefly_asking(fleet) >= fleet.settings.max_waiting:
        return "Too many todos wait for you.", progress.waiting_hold(fleet) or ""
    if not fleet.daemon.local and (hold := progress.memory_hold(fleet)):
        return "Free memory is unknown.", hold

    def clears_by_itself(todo: Todo) -> bool:
        outage = outage_of(fleet, todo)
        return not prompt_fault(fleet, todo) and (outage.resets_at is not None if outage else is_moving)

    if queue_head(fleet) or any(map(clears_by_itself, queue)):
        return None
    return (
        "Every queued todo waits for something that needs you.",
        f"{quoted(queue[0])}: {passed_over(fleet, queue[0])}",
    )


def morning(fleet: Fleet, since: datetime) -> Morning | None:
    """A summary of the runs that the queue started after `since`, once it is empty and all have come to rest."""
    since = max(since, fleet.now - LONGEST_NIGHT)
    night = [it for it in fleet.newest_runs if it.run.launch.from_queue and it.run.started_at > since]
    if not night or progress.queue(fleet) or any(_can_progress(fleet, it.run) for it in night):
        return None
    last = max((it.run for it in night), key=lambda run: run.started_at)
    return Morning(
        last,
        Counter(_result(fleet, *it) for it in night),
        spend_with_descendants(fleet, {it.run.agent_id for it in night if it.run.agent_id}),
    )


def _result(fleet: Fleet, todo: Todo, run: Run) -> str:
    agent, status = fleet.agents.get(run.agent_id or ""), progress.effective_status(fleet, run).status
    if todo.id in to_review(fleet):
        return "to review"
    if todo.done:
        return "done"
    if status in (RunStatus.FAILED, RunStatus.NOT_PASSED, RunStatus.STOPPED) or (agent and fleet.is_dead(agent)):
        return "failed"
    return "blocked" if status == RunStatus.BLOCKED else "waiting"


def _can_progress(fleet: Fleet, run: Run) -> bool:
    """Whether the run will make progress without a person's help."""
    now = progress.effective_status(fleet, run)
    if now.under_way:
        return _turn_will_end(fleet, run)
    if now.status == RunStatus.QUEUED:  # The run needs a slot, which only a working agent will free.
        return not progress.slot_hold(fleet) or any(_turn_will_end(fleet, it.run) for it in progress.at_work(fleet))
    return now.status == RunStatus.CHECKING or check_is_due(fleet, run)


def _turn_will_end(fleet: Fleet, run: Run) -> bool:
    """Whether the run's open turn will end by itself, or at a limit."""
    if not (agent := fleet.agents.get(run.agent_id or "")):
        return True
    if agent.blocking_requests:
        asked = min(fleet.recall(agent).asked_since(agent, each) for each in agent.blocking_requests)
        return fleet.now - asked < timedelta(minutes=fleet.settings.notify_after_minutes)
    if stalled := stall(fleet, agent):
        return bool(fleet.settings.todo_minutes or (stalled.kind == "looping" and fleet.settings.todo_tool_calls))
    return not (agent.loaded and fleet.is_dead(agent))


def _briefly_asking(fleet: Fleet) -> int:
    """How many runs wait on a request so recent that a person may be about to answer it."""
    asking = (it.run for it in progress.at_work(fleet) if progress.todo_status(fleet, it.todo) == "waiting")
    return sum(_turn_will_end(fleet, run) for run in asking)
