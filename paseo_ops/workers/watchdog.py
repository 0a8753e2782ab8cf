"""Times the open turns and publishes what each is doing. It runs in the turn recorder's thread, and only observes."""

from collections.abc import Callable, Mapping
from datetime import timedelta

from paseo_ops import clock
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.turns.activity import TurnActivity
from paseo_ops.turns.bookmark import RECORD_LAG
from paseo_ops.turns.builder import TurnBuilder

TICK_SECONDS = 0.9
"""The least time between two ticks, and so between two snapshots that it asks for."""
MAX_TICK_SECONDS = 10.0
"""After a longer pause the daemon was away, or the machine frozen, and the rest of it is not counted."""


class Watchdog:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.activities: Mapping[str, TurnActivity] = {}
        """What each open turn is doing, by agent."""
        self._on_change = on_change
        self._ticked_at = clock.awake()

    def tick(self, view: DaemonView, turns: Mapping[str, TurnBuilder]) -> set[str]:
        """Advances the timers of the open `turns`, keyed by agent. Returns the agents whose turns it changed."""
        now = clock.awake()
        if now - self._ticked_at < TICK_SECONDS:
            return set()
        elapsed, self._ticked_at = min(now - self._ticked_at, MAX_TICK_SECONDS), now
        parents, before = _with_busy_descendants(view, turns), self.activities
        self.activities = {key: _advance(turn, elapsed, key in parents, view.local) for key, turn in turns.items()}
        if _as_shown(self.activities) != _as_shown(before):
            self._on_change()
        return set(turns)


def _advance(turn: TurnBuilder, elapsed: float, has_busy_children: bool, local: bool) -> TurnActivity:
    asks = turn.waiting_since is not None
    waits = asks or has_busy_children
    turn.worked += 0 if asks else elapsed
    if turn.silent_since is None or turn.heard_at > turn.silent_since + RECORD_LAG:
        # A turn older than this server may have been silent for long. Subtract any time that the host slept.
        unwatched = (clock.now() - turn.heard_at).total_seconds() - clock.slept() if local else 0
        turn.silent_since, turn.silence = turn.heard_at, max(0, unwatched)
    else:
        turn.silence += elapsed
    if waits:
        turn.silence = 0
    return TurnActivity(
        turn.id,
        turn.silent_since,
        timedelta(seconds=turn.silence),
        timedelta(seconds=turn.worked),
        turn.steps.tool_calls,
        turn.steps.last,
        () if waits else turn.steps.loop,
    )


def _with_busy_descendants(view: DaemonView, turns: Mapping[str, TurnBuilder]) -> set[str]:
    found = set[str]()
    for agent_id in turns:
        agent = view.agents.get(agent_id)
        while agent and (parent_id := agent.parent_id) and parent_id not in found and parent_id != agent_id:
            found.add(parent_id)
            agent = view.agents.get(parent_id)
    return found


def _as_shown(activities: Mapping[str, TurnActivity]) -> object:
    """The part of the activities whose change is worth a snapshot: not more text, or another second of silence."""
    return {
        agent_id: (each.turn_id, each.step, each.tool_calls, each.loop, each.silence // timedelta(minutes=1))
        for agent_id, each in activities.items()
    }
