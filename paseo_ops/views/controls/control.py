"""The record that defines a control, and the list of keyboard shortcuts that follows from those records."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from paseo_ops.actions.runner import ONLY_LOOKS, Actor, Role
from paseo_ops.errors import Refusal
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.rows import Button

T = TypeVar("T")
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


@dataclass(frozen=True)
class TargetType(Generic[T]):
    """How a target goes to the browser as ids, and is found again from them."""

    ids: Callable[[T], tuple[str, ...]]
    find: Callable[..., T]
    """Finds the target from the Fleet and the ids. Raises a Refusal if the target is gone."""
    name: Callable[[Fleet, str], str] = lambda fleet, first_id: ""
    """The target's name for the activity log, even if the target no longer exists."""
    noun: str = "row"
    """What a button counts, as in "Stop 3 agents"."""


class MarkedRow(NamedTuple):
    title: str
    ids: tuple[str, ...] | None
    """The ids of the row's target, or None if the row does not offer the control."""


class LeftOut(NamedTuple):
    title: str
    reason: str


@dataclass(frozen=True)
class Marked(Generic[T]):
    """The marked rows, in the list's order."""

    targets: Sequence[T]
    left_out: Sequence[LeftOut] = ()


@dataclass(frozen=True)
class Confirmation(Generic[T]):
    """What a control's confirmation says. `ui/dialogs/confirm.py` draws it, under the control's label."""

    text: str = ""
    """What the control does, in words that suit one target and several."""
    warnings: Callable[[Fleet, T], Iterable[str]] = lambda fleet, target: ()
    confirm: str = ""
    """The confirming button's label, if it is not the control's."""
    confirm_several: str = ""
    """That label for marked rows, with `{}` for their count. By default the count follows the label."""
    leaves_receipt: bool = False
    """Whether the outcome stays on the page as a receipt, in place of a toast. For outcomes that hold figures."""
    width: Literal["small", "medium"] = "small"


def _always(fleet: Fleet, target: object) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Control(Generic[T]):
    name: str
    """The identifier that the browser sends back with a click."""
    label: str
    target: TargetType[T]
    offered: Callable[[Fleet, T], bool] = _always
    """Decides whether its button is drawn, and again whether a click on it counts."""
    _: KW_ONLY
    role: Role = "operator"
    """The lowest role that may use the control. A viewer's controls change nothing."""
    withdrawn: str = "That no longer applies. Look again."
    """The refusal for a click that arrives when the control is no longer offered."""
    primary: bool = False
    dangerous: bool = False
    """Whether the control ends or removes something."""
    key: str = ""
    """The shortcut that presses it on the selected row or the marked rows. No row may offer one key twice."""
    bulk: bool = False
    """Whether rows that offer the control can be marked, to use it on all of them at once."""
    confirmation: Confirmation[T] = field(default_factory=Confirmation)

    def button(self, fleet: Fleet, target: T, prominent: bool = False, label: str = "") -> Button | None:
        return _button(self, self.target.ids(target), prominent, label) if self.offered(fleet, target) else None

    def clicked(self, fleet: Fleet, actor: Actor, ids: Sequence[str]) -> T:
        """The current target of a click. Raises a Refusal if the click is not allowed or no longer applies."""
        # Check the role before any dialog opens, since a dialog can show what only operators may see.
        if self.role == "operator" and not actor.can_act:
            raise Refusal(ONLY_LOOKS)
        target = self.target.find(fleet, *ids)
        if not self.offered(fleet, target):
            raise Refusal(self.withdrawn)
        return target

    def names(self, fleet: Fleet, clicked: Iterable[Sequence[str] | None]) -> str:
        """The names of the targets with these ids, for the log entry of a refused click."""
        return "; ".join(dict.fromkeys(name for ids in clicked if ids and (name := self.target.name(fleet, ids[0]))))

    def clicked_for_several(self, fleet: Fleet, actor: Actor, rows: Sequence[MarkedRow]) -> Marked[T]:
        """The targets of a bulk click. Each row is checked alone, and a Refusal is raised only if none passes."""
        targets: dict[tuple[str, ...], T] = {}  # One agent can have several rows.
        left_out = []
        for row in rows:
            try:
                if row.ids is None:
                    raise Refusal(f"{self.label} does not apply to it.")
                targets[row.ids] = self.clicked(fleet, actor, row.ids)
            except Refusal as refusal:
                left_out.append(LeftOut(row.title, str(refusal)))
        if not targets:
            raise Refusal(left_out[0].reason if left_out else self.withdrawn)
        return Marked(list(targets.values()), left_out)


@lru_cache(maxsize=8_192)
def _button(control: Control[Any], ids: tuple[str, ...], prominent: bool, label: str) -> Button:
    """Builds a button. Cached, since most of a list is buttons and a change leaves nearly all as they were."""
    return Button(
        label or control.label,
        control.name,
        ids,
        prominent=prominent,
        primary=control.primary,
        dangerous=control.dangerous,
        changes=control.role == "operator",
        key=control.key,
        bulk=control.label if control.bulk else "",
    )


def present(*buttons: Button | None) -> tuple[Button, ...]:
    """The buttons that are offered, without the Nones."""
    return tuple(button for button in buttons if button)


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
