"""Controls that only change what this tab shows, so viewers have them too."""

from collections.abc import Sequence, Set

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.controls.control import Control
from paseo_ops.views.controls.targets import AGENT, KEY, NOTHING, TURN
from paseo_ops.views.rows import Badge, Tile

SHOW_AGENT = Control("show-agent", "Show in Crew", AGENT, role="viewer")
OPEN_AGENT = Control("open-agent", "Open", AGENT, role="viewer")
OPEN_TURN = Control("open-turn", "Open", TURN, role="viewer")
OPEN_PAGE = Control("open-page", "Open", KEY, role="viewer")
SHOW_CREW = Control("show-crew", "Show this crew", KEY, role="viewer")
SHOW_WORKSPACE = Control("show-workspace", "Crew", KEY, lambda fleet, workspace_id: bool(workspace_id), role="viewer")
SHOW_ACTIVE = Control("show-active", "Crew", NOTHING, role="viewer")
SHOW_TODO = Control("show-todo", "Show the todo", KEY, role="viewer")
SHOW_MEMORY = Control("show-memory", "Open Memory", NOTHING, role="viewer")

SHOW_MORE = Control("more", "Show more", KEY, role="viewer")
SELECT_AGENT = Control("select-agent", "Details", KEY, role="viewer")
SELECT_TODO = Control("select-todo", "Details", KEY, role="viewer")
FOLD = Control("fold", "Fold", KEY, role="viewer", key="f")
FILTER_STATE = Control("filter", "Filter", KEY, role="viewer")
PICK_WORKSPACE = Control("pick-workspace", "Workspace", KEY, role="viewer")
PICK_PROJECT = Control("pick-project", "Project", KEY, role="viewer")
REDRAW = Control("redraw", "Redraw", KEY, role="viewer")
"""Runs the page again. Its target names what has changed, so that each change is one press."""
AUTO_OPEN = Control("auto-open", "Open a new workspace", KEY)
"""AUTO_OPEN is for operators only, since a viewer's tab would use up the one time that a workspace opens."""
SHOW_ALL_CARDS = Control("all-cards", "Show them", KEY, role="viewer")


def filter_tile(fleet: Fleet, name: str, label: str, count: int | None, badge: Badge, pressed: Set[str]) -> Tile:
    """A count that filters a list. `name` goes into the URL's `state`, and a count of None is unknown."""
    value = "?" if count is None else f"{count:,}"
    return Tile(label, value, badge=badge, select=FILTER_STATE.button(fleet, name), pressed=name in pressed)


def unless_all_zero(tiles: Sequence[Tile]) -> Sequence[Tile]:
    """Hides counts that are all zero, unless one is pressed and must stay so that it can be released."""
    return tiles if any(tile.value != "0" or tile.pressed for tile in tiles) else []
