"""The keyboard shortcuts that `?` lists."""

from collections.abc import Iterable
from typing import Any

from paseo_ops.views.controls.control import Control

Keys = dict[str, str]

ANYWHERE = {
    "Ctrl+K": "Go to a page, an agent, a workspace or a todo",
    "/": "Search this page",
    "?": "List the keys",
}
IN_A_LIST = {
    "j": "Select the next row",
    "k": "Select the previous row",
    "Enter": "Take the row's main step",
    "o": "Open it",
    ".": "Show its other controls",
}
MARKING = {"x": "Mark it, to act on several at once", "Esc": "Unmark all"}
IN_A_DIALOG = {
    "Ctrl+Enter": "Confirm",
    "Alt+1 … Alt+9": "Give that answer to a request, and open the next",
    "Esc": "Cancel",
}


def key_groups(controls: Iterable[Control[Any]], can_act: bool) -> dict[str, Keys]:
    """The shortcuts, by heading. Controls of different rows may share a key."""
    labels: dict[str, list[str]] = {}
    for control in controls:
        if control.key and (can_act or control.role == "viewer"):
            labels.setdefault(control.key, []).append(control.label)
    of_controls = {key: ", or ".join(dict.fromkeys(each)) for key, each in labels.items()}
    if not can_act:
        return {"Anywhere": ANYWHERE, "In a list": IN_A_LIST | of_controls}
    return {
        "Anywhere": ANYWHERE,
        "In a list": IN_A_LIST | MARKING,
        "In a dialog": IN_A_DIALOG,
        "On the selected row, or the marked ones": of_controls,
    }
