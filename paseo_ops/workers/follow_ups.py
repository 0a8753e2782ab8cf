"""Sends the messages that wait for a slot. It is apart from the queue, whose launches can take many minutes."""

from collections.abc import Callable

from paseo_ops.actions.path import ActionPath, Actor
from paseo_ops.actions.runs import RunActions
from paseo_ops.fleet import progress
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop


class FollowUps:
    def __init__(self, fleet: Callable[[], Fleet], runs: RunActions, path: ActionPath) -> None:
        self.loop = Loop("follow-ups", self._step, rest=0.2)
        self._fleet = fleet
        self._runs = runs
        self._path = path

    def _step(self) -> None:
        fleet = self._fleet()
        if (
            (first := progress.next_in_line(fleet))
            and (message := first.run.go_ahead)
            and first.run.id not in self._runs.in_flight
        ):
            actor, agent = Actor(f"The queue, for {message.by}", "operator"), fleet.agents[first.run.agent_id or ""]
            self._path.run(actor, self._runs.send_go_ahead(first, agent))
