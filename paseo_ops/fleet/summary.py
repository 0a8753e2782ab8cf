"""What the sidebar of every page says. It is compared by value, so the sidebar reruns only when it would change."""

from dataclasses import dataclass

from paseo_ops.crew.state import State
from paseo_ops.fleet import words
from paseo_ops.fleet.agent_rows import BADGES
from paseo_ops.fleet.holdings import holdings
from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.rows import Row, look
from paseo_ops.fleet.snapshot import Fleet, derived

CREWS_LISTED = 30


@dataclass(frozen=True)
class Summary:
    connected: bool
    needs: int
    memory: str
    active_crews: int | None
    """None when Settings hides it."""
    crews: tuple[Row, ...]


@derived
def summary(fleet: Fleet) -> Summary:
    held = holdings(fleet)
    memory = f"{words.counted(len(held.holders), 'instance')} · {words.size(held.figures.size)}"
    crews = active_crews(fleet) if fleet.settings.show_active_crews else None
    rows = [_crew_row(fleet, *crew) for crew in (crews or [])[:CREWS_LISTED]]
    if unlisted := len(crews or []) - len(rows):
        rows.append(Row("more", f"{unlisted:,} more, on Crew", select=look("Crew", "show-active")))
    return Summary(
        fleet.daemon.connected,
        len(inbox(fleet).needs),
        memory if fleet.sample else "Memory unknown",
        None if crews is None else len(crews),
        tuple(rows),
    )


def active_crews(fleet: Fleet) -> list[tuple[str, State]]:
    """The root of each tree with a member that is working or waiting, the waiting ones first."""
    forest = fleet.forest
    waiting = forest.with_ancestors(agent.id for agent in forest.agents.values() if agent.pending_permissions)
    working = forest.with_ancestors(agent.id for agent in forest.agents.values() if agent.running) - waiting
    groups = ((waiting, State.NEEDS_INPUT), (working, State.WORKING))
    return [(root, state) for members, state in groups for root in forest.children(None) if root in members]


def _crew_row(fleet: Fleet, root_id: str, state: State) -> Row:
    root = fleet.agents[root_id]
    return Row(
        root.id,
        words.shortened(root.name, 80),
        BADGES[state],
        (fleet.workspace_label(root.workspace_id),),
        select=look("Show this crew", "jump", root.workspace_id or "", root.id),
    )
