"""The queue's two workers: one launches todos, which can take many minutes, and one keeps their runs going."""

import time
from collections.abc import Callable, Iterator

from paseo_ops.actions.launch import Launcher
from paseo_ops.actions.runner import Action, ActionRunner, Actor
from paseo_ops.actions.runs import RunActions
from paseo_ops.fleet import progress
from paseo_ops.fleet.outages import next_reset
from paseo_ops.fleet.queue import queue_head
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.fleet.unattended import due_steps, over_a_limit
from paseo_ops.loop import Loop
from paseo_ops.memory.sampler import Sampler
from paseo_ops.todos.launch_options import queued_launch
from paseo_ops.todos.model import Run, StepKind, Todo

RECHECK_SECONDS = 15.0
POLL_SECONDS = 2.0
"""No snapshot announces that a limit has reset, or that a turn has run out of time."""
RETRY_SECONDS = 15.0


class QueueRunner:
    """Starts queued todos in order, one at a time, while there is room."""

    def __init__(self, fleet: Callable[[], Fleet], sampler: Sampler, launcher: Launcher, runner: ActionRunner) -> None:
        self.loop = Loop("queue", self._step, rest=0.2)
        self._fleet = fleet
        self._sampler = sampler
        self._launcher = launcher
        self._runner = runner
        self._memory_checked_at = -RECHECK_SECONDS
        self._retry_at = 0.0

    def _step(self) -> float | None:
        fleet = self._fleet()
        if not _next(fleet):
            # No snapshot comes when a limit resets. The wait is short, because a host that sleeps stops this clock.
            reset = next_reset(fleet) if progress.queue(fleet) else None
            return min(RECHECK_SECONDS, (reset - fleet.now).total_seconds()) if reset else None
        # Each sample wakes this loop, so a sample that finds too little memory must not trigger the next at once.
        not_before = self._memory_checked_at + RECHECK_SECONDS if progress.memory_hold(fleet) else 0
        if (wait := max(not_before, self._retry_at) - time.monotonic()) > 0:
            return wait
        self._sampler.fresh()
        self._memory_checked_at = time.monotonic()
        fleet = self._fleet()
        if not (head := _next(fleet)) or not head.queued or progress.memory_hold(fleet):
            return RECHECK_SECONDS
        actor = Actor(f"The queue, for {head.queued.by}", "operator")
        self._runner.run(actor, self._launcher.launch(head, queued_launch(head, fleet.settings)))
        # Storing a launch takes its todo off the queue. If the todo is still there, an instant retry would fail too.
        if head in progress.queue(self._fleet()):
            self._retry_at = time.monotonic() + RECHECK_SECONDS
        return 0


def _next(fleet: Fleet) -> Todo | None:
    head = queue_head(fleet)
    return head if head and not progress.queue_hold(fleet) else None


class FollowUps:
    """Sends waiting go-aheads, takes the steps of unattended runs, and stops turns at the limits."""

    def __init__(self, fleet: Callable[[], Fleet], runs: RunActions, runner: ActionRunner) -> None:
        self.loop = Loop("follow-ups", self._step, rest=0.2)
        self._fleet = fleet
        self._runs = runs
        self._runner = runner
        self._retry_at: dict[tuple[str, int, str], float] = {}
        """When to retry, by run, turn and verb, so that a failing or slow action does not flood the log."""

    def _step(self) -> float | None:
        fleet, now = self._fleet(), time.monotonic()
        self._retry_at = {key: at for key, at in self._retry_at.items() if at > now}
        for run, action in self._actions(fleet):
            key = run.id, run.cursor.turns, action.verb
            if key not in self._retry_at and run.id not in self._runs.in_flight:
                by = run.go_ahead or run.unattended
                self._runner.run(Actor(f"The queue, for {by.by}" if by else "The queue", "operator"), action)
                self._retry_at[key] = time.monotonic() + RETRY_SECONDS
        is_timed = progress.in_line(fleet) or self._retry_at or (fleet.settings.todo_minutes and fleet.activities)
        return POLL_SECONDS if is_timed else None

    def _actions(self, fleet: Fleet) -> Iterator[tuple[Run, Action]]:
        for todo_run, agent, reason in over_a_limit(fleet):
            yield todo_run.run, self._runs.stop_at_limit(todo_run, agent, reason)
        due = due_steps(fleet)
        for todo_run in fleet.newest_runs if due else ():
            if (step := due.get(todo_run.run.id)) and step.kind == StepKind.RELAUNCH:
                yield todo_run.run, self._runs.queue_again(todo_run, step)
        if first := progress.next_in_line(fleet):
            agent, step = fleet.agents[first.run.agent_id or ""], due.get(first.run.id)
            action = self._runs.take_step(first, agent, step) if step else self._runs.send_go_ahead(first, agent)
            yield first.run, action
