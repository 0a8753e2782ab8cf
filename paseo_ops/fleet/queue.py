"""The queue: which todo starts next, why the others do not, whether it is stuck, and what a night came to."""

from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from paseo_ops.crew.ledger import Spend
from paseo_ops.fleet import progress
from paseo_ops.fleet.cost import spend_with_descendants
from paseo_ops.fleet.deliveries import check_is_due, to_review
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.snapshot import Fleet, derived, stall
from paseo_ops.fleet.unattended import budget_hold
from paseo_ops.todos import sequence
from paseo_ops.todos.launch_options import queued_launch
from paseo_ops.todos.model import Run, RunStatus, Todo
from paseo_ops.todos.prompts import MAX_MESSAGE, TOO_LONG
from paseo_ops.turns.model import Cause, Turn
from paseo_ops.words import quoted

_STUCK = {
    RunStatus.BLOCKED: "is blocked",
    RunStatus.FAILED: "failed",
    RunStatus.NOT_PASSED: "has not passed its check",
    RunStatus.STOPPED: "was stopped",
    RunStatus.ARCHIVED: "was archived",
}
TROUBLES: dict[Cause | None, str] = {
    Cause.LIMIT: "has reached a limit",
    Cause.NO_CREDIT: "has no credit",
    Cause.BAD_KEY: "was refused its key",
    Cause.OTHER: "keeps refusing launches",
}
DAEMON_AWAY_TIMEOUT = timedelta(minutes=5)
MAX_SUMMARY_AGE = timedelta(days=4)


def awaited(fleet: Fleet, todo: Todo) -> list[str]:
    """Names each unfinished todo that this one comes after, with the reason if it will not finish by itself."""
    found = []
    for other in map(fleet.todos.get, todo.after):
        if other is None:
            found.append("a todo that was deleted for good")
        elif not other.done or progress.is_under_way(fleet, other) or (other.run and check_is_due(fleet, other.run)):
            found.append(quoted(other.title) + (f", which {trouble}" if (trouble := _trouble(fleet, other)) else ""))
    return found


def _trouble(fleet: Fleet, todo: Todo) -> str:
    if todo.deleted_at:
        return "was deleted"
    if todo.queued or progress.is_under_way(fleet, todo):
        return "is still being worked on" if todo.done else ""
    if todo.run and progress.effective_status(fleet, todo.run).status == RunStatus.QUEUED:
        return ""
    if not todo.run:
        return "is not queued"
    if check_is_due(fleet, todo.run):
        return "is being checked"
    return _STUCK.get(progress.effective_status(fleet, todo.run).status, "waits for you")


def _waits_for_others(fleet: Fleet, todo: Todo) -> str | None:
    """Which earlier todos, or their branches, a queued todo waits for."""
    if names := awaited(fleet, todo):
        return f"Waits for {' and '.join(names)}."
    launch = todo.queued and todo.queued.launch
    return sequence.start_of(fleet.todos, todo, launch.directory).hold if launch and launch.worktree else None


def passed_over(fleet: Fleet, todo: Todo) -> str | None:
    """Why the queue skips this todo for now. The todo keeps its place."""
    if progress.is_under_way(fleet, todo):
        return "Its earlier agent has taken up work again."
    if fault := prompt_fault(fleet, todo):
        return fault
    if outage := outage_of(fleet, todo):
        return f"Held: {outage.provider} {TROUBLES[outage.cause]}."
    if hold := _waits_for_others(fleet, todo):
        return hold
    return None if not todo.queued or todo.queued.launch.worktree else progress.directory_hold(fleet, todo.directory)


def prompt_fault(fleet: Fleet, todo: Todo) -> str | None:
    if not (todo.queued and todo.queued.edited):
        return None
    if todo.queued.unconfirmed:
        return "Held: it was changed in Google Tasks, or before an upgrade. Confirm the change to let it start."
    return f"Held. {TOO_LONG}" if len(queued_launch(todo, fleet.settings).prompt) > MAX_MESSAGE else None


def outage_of(fleet: Fleet, todo: Todo) -> Turn | None:
    return outages(fleet).get(todo.queued.launch.preset.provider) if todo.queued else None


@derived
def queue_head(fleet: Fleet) -> Todo | None:
    return next((todo for todo in progress.queue(fleet) if not passed_over(fleet, todo)), None)


class StuckQueue(NamedTuple):
    """The queue has work, and cannot move until a person acts."""

    first: Todo
    cause: str
    """The cause in words that are safe for a notification, unlike `detail`, which can name files."""
    detail: str
    since: datetime


class QueueSummary(NamedTuple):
    last_run: Run
    counts: Counter[str]
    spend: Spend


@derived
def stuck(fleet: Fleet) -> StuckQueue | None:
    """Why the queue cannot move, if it cannot. A paused queue is not stuck, since a person chose that."""
    work = [*(it.todo for it in progress.in_line(fleet)), *progress.queue(fleet)]
    if not work or fleet.settings.queue_paused or not (found := _obstacle(fleet)):
        return None
    changes = (run.changed_at or run.started_at for todo in fleet.todos.values() if (run := todo.run))
    return StuckQueue(work[0], *found, max([work[0].updated_at, *changes]))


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
    detail = f"{quoted(queue[0].title)}: {passed_over(fleet, queue[0])}"
    return "Every queued todo waits for something that needs you.", detail


def queue_summary(fleet: Fleet, since: datetime) -> QueueSummary | None:
    """A summary of the runs that the queue started after `since`, once it is empty and all have come to rest."""
    since = max(since, fleet.now - MAX_SUMMARY_AGE)
    night = [it for it in fleet.newest_runs if it.run.launch.from_queue and it.run.started_at > since]
    if not night or progress.queue(fleet) or any(_can_progress(fleet, it.run) for it in night):
        return None
    last = max((it.run for it in night), key=lambda run: run.started_at)
    spend = spend_with_descendants(fleet, {it.run.agent_id for it in night if it.run.agent_id})
    return QueueSummary(last, Counter(_result(fleet, *it) for it in night), spend)


def _result(fleet: Fleet, todo: Todo, run: Run) -> str:
    agent, status = fleet.agent_of(run), progress.effective_status(fleet, run).status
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
    if not (agent := fleet.agent_of(run)):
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
