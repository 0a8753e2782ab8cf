"""The counts above a list, each of which also filters the list."""

from collections.abc import Set

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.rows import Badge, Tile


def filter_tile(fleet: Fleet, name: str, label: str, count: int | None, badge: Badge, pressed: Set[str]) -> Tile:
    """`name` goes into the URL's `state`, and comes back among those `pressed`. A count of None is unknown."""
    value = "?" if count is None else f"{count:,}"
    return Tile(label, value, badge=badge, select=on_page.FILTER_STATE.button(fleet, name), pressed=name in pressed)


def unless_all_zero(tiles: list[Tile]) -> list[Tile]:
    """Hides counts that are all zero, unless one is pressed and must stay so that it can be released."""
    return tiles if any(tile.value != "0" or tile.pressed for tile in tiles) else []
