"""The fleet in a few figures."""

from dataclasses import dataclass

from paseo_ops.crew.state import State
from paseo_ops.fleet.elsewhere import elsewhere
from paseo_ops.fleet.holdings import holdings
from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.words import size


@dataclass(frozen=True)
class Summary:
    connected: bool
    needs: int
    """With those of the other hosts."""
    unknown_hosts: int
    instances: int
    held: str | None
    """Rounded, so that not every sample changes it. None while memory is unknown."""
    active_crews: int | None
    """None when Settings hides it."""


@derived
def summary(fleet: Fleet) -> Summary:
    held = holdings(fleet)
    return Summary(
        fleet.daemon.connected,
        len(inbox(fleet).needs) + elsewhere(fleet).count,
        len(elsewhere(fleet).unknown),
        len(held.holders),
        size(held.figures.size) if fleet.sample else None,
        len(active_crews(fleet)) if fleet.settings.show_active_crews else None,
    )


@derived
def active_crews(fleet: Fleet) -> list[tuple[str, State]]:
    """The root of each crew with a member that is working or waiting, the waiting ones first. A lone agent is none."""
    forest = fleet.forest
    waiting = forest.with_ancestors(fleet.in_state[State.NEEDS_INPUT])
    working = forest.with_ancestors(fleet.in_state[State.WORKING]) - waiting
    return [
        (root, state)
        for members, state in ((waiting, State.NEEDS_INPUT), (working, State.WORKING))
        for root in forest.in_order(members - forest.parent.keys())
        if forest.has_children(root)
    ]
