"""Sends waiting go-aheads, takes the steps of unattended runs, and stops turns at the limits.

This is separate from the queue's worker, whose launches can take many minutes.
"""

import time
from collections.abc import Callable, Iterator

from paseo_ops.actions.runner import Action, ActionRunner, Actor
from paseo_ops.actions.runs import RunActions
from paseo_ops.fleet import progress
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.fleet.unattended import due_steps, over_a_limit
from paseo_ops.loop import Loop
from paseo_ops.todos.model import Run, StepKind

POLL_SECONDS = 2.0
"""No snapshot announces that a limit has reset, or that a turn has run out of time."""
RETRY_SECONDS = 15.0


class FollowUps:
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
            yield (
                first.run,
                self._runs.take_step(first, agent, step) if step else self._runs.send_go_ahead(first, agent),
            )
