"""Starts queued todos in order, one at a time, while there is room."""

import time
from collections.abc import Callable

from paseo_ops.actions.launch import Launcher
from paseo_ops.actions.runner import ActionRunner, Actor
from paseo_ops.fleet import progress
from paseo_ops.fleet.outages import next_reset
from paseo_ops.fleet.queueing import queue_head
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop
from paseo_ops.memory.sampler import Sampler
from paseo_ops.todos.drafts import queued_launch
from paseo_ops.todos.model import Todo

RECHECK_SECONDS = 15.0


class QueueRunner:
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
