"""What a control is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from paseo_ops.actions.runner import ONLY_LOOKS, Actor, Role
from paseo_ops.errors import Refusal
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.rows import Button

T = TypeVar("T")


@dataclass(frozen=True)
class TargetType(Generic[T]):
    """How a target goes to the browser as ids, and is found again from them."""

    ids: Callable[[T], tuple[str, ...]]
    find: Callable[..., T]
    """Takes the Fleet and the ids. It raises a Refusal if the target is gone."""
    name: Callable[[Fleet, str], str] = lambda fleet, first_id: ""
    """What the log calls it, also if it cannot be found any more."""
    noun: str = "row"
    """What a button counts, as in "Stop 3 agents"."""


class MarkedRow(NamedTuple):
    title: str
    ids: tuple[str, ...] | None
    """None if the row does not offer the control."""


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
    """The same for marked rows, with `{}` for their count, if that does not simply follow the label."""
    leaves_receipt: bool = False
    """The outcome has figures in it, so it stays on the page in place of a toast."""
    width: Literal["small", "medium"] = "small"


def _always(fleet: Fleet, target: object) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Control(Generic[T]):
    name: str
    """What the browser sends back."""
    label: str
    target: TargetType[T]
    offered: Callable[[Fleet, T], bool] = _always
    """Decides whether its button is drawn, and again whether a click on it counts."""
    _: KW_ONLY
    role: Role = "operator"
    """The least that may use it. A viewer's controls change nothing."""
    withdrawn: str = "That no longer applies. Look again."
    """Said to a click that comes when it is no longer offered."""
    primary: bool = False
    dangerous: bool = False
    """It ends or removes something."""
    key: str = ""
    """Presses its button on the selected row, or on the bar of the marked ones. No row may offer one key twice."""
    bulk: bool = False
    """Rows that offer it can be marked, and it is then offered for all of them at once."""
    confirmation: Confirmation[T] = field(default_factory=Confirmation)

    def button(self, fleet: Fleet, target: T, prominent: bool = False, label: str = "") -> Button | None:
        return _button(self, self.target.ids(target), prominent, label) if self.offered(fleet, target) else None

    def clicked(self, fleet: Fleet, actor: Actor, ids: Sequence[str]) -> T:
        """The target as it is now, or a Refusal."""
        # Now, and not at a dialog's button: a dialog shows what is for operators.
        if self.role == "operator" and not actor.can_act:
            raise Refusal(ONLY_LOOKS)
        target = self.target.find(fleet, *ids)
        if not self.offered(fleet, target):
            raise Refusal(self.withdrawn)
        return target

    def names(self, fleet: Fleet, clicked: Iterable[Sequence[str] | None]) -> str:
        """Of the targets with these ids, for the log of a click that was refused."""
        return "; ".join(dict.fromkeys(name for ids in clicked if ids and (name := self.target.name(fleet, ids[0]))))

    def clicked_for_several(self, fleet: Fleet, actor: Actor, rows: Sequence[MarkedRow]) -> Marked[T]:
        """Each row stands or falls alone. It is a Refusal only if none is left."""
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
    """Most of a list is buttons, and a change leaves nearly all of them as they were."""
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
    """Those that are offered."""
    return tuple(button for button in buttons if button)
