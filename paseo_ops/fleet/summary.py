"""The fleet in a few figures. It is compared by value, so the sidebar reruns only when it would change."""

from dataclasses import dataclass
from typing import NamedTuple

from paseo_ops.crew.state import State
from paseo_ops.fleet.elsewhere import elsewhere
from paseo_ops.fleet.holdings import holdings
from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.words import size

CREWS_LISTED = 30


class ActiveCrew(NamedTuple):
    root_id: str
    name: str
    state: State
    workspace: str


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
    crews: tuple[ActiveCrew, ...]
    """The first of them."""


@derived
def summary(fleet: Fleet) -> Summary:
    held = holdings(fleet)
    crews = active_crews(fleet) if fleet.settings.show_active_crews else None
    roots = ((fleet.agents[root_id], state) for root_id, state in (crews or [])[:CREWS_LISTED])
    return Summary(
        fleet.daemon.connected,
        len(inbox(fleet).needs) + elsewhere(fleet).count,
        len(elsewhere(fleet).unknown),
        len(held.holders),
        size(held.figures.size) if fleet.sample else None,
        None if crews is None else len(crews),
        tuple(ActiveCrew(root.id, root.name, state, fleet.workspace_label(root.workspace_id)) for root, state in roots),
    )


def active_crews(fleet: Fleet) -> list[tuple[str, State]]:
    """The root of each crew with a member that is working or waiting, the waiting ones first. A lone agent is none."""
    forest = fleet.forest
    waiting = forest.with_ancestors(key for key, state in fleet.states.items() if state == State.NEEDS_INPUT)
    working = forest.with_ancestors(key for key, state in fleet.states.items() if state == State.WORKING) - waiting
    groups = ((waiting, State.NEEDS_INPUT), (working, State.WORKING))
    crews = [root for root in forest.children(None) if forest.children(root)]
    return [(root, state) for members, state in groups for root in crews if root in members]
