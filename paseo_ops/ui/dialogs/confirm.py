"""The dialog that confirms a control, for one target or for the marked rows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import streamlit as st

from paseo_ops.actions.runner import Action, ActionOutcome
from paseo_ops.errors import Refusal
from paseo_ops.ui import acting, session
from paseo_ops.ui.components import board, unmark
from paseo_ops.ui.dialogs.frame import DialogState, as_dialog
from paseo_ops.ui.text import callout, escape_markdown
from paseo_ops.views.activity import OUTCOMES
from paseo_ops.views.controls.control import Control, LeftOut, Marked
from paseo_ops.views.rows import Note, Row
from paseo_ops.views.target_rows import target_row
from paseo_ops.words import counted, shortened

T = TypeVar("T")


class Offer(NamedTuple):
    """What the confirming button does."""

    actions: Callable[[], Sequence[Action]] | None
    """Builds the actions on confirmation, where a Refusal keeps the dialog open. None if there is nothing to do."""
    label: str = ""
    """Overrides the label from the control's Confirmation."""


Form = Callable[[DialogState, Sequence[T]], Offer]
"""Draws whatever the dialog has besides its targets and its confirmation text, such as a field."""


def ask(control: Control[T], form: Form[T], target: T) -> None:
    as_dialog(control.label, control.confirmation.width)(_draw)(control, form, Marked([target]), False)


def ask_for_marked(control: Control[T], form: Form[T], marked: Marked[T]) -> None:
    as_dialog(control.label, "medium")(_draw)(control, form, marked, True)


def _draw(dialog: DialogState, control: Control[T], form: Form[T], marked: Marked[T], is_bulk: bool) -> None:
    if dialog.begun:
        with st.empty():
            return _report(dialog, dialog.once("actions", list[Action]))
    with st.container():  # One element, so that the progress bar replaces the whole form at once.
        _show_targets(dialog, control, marked.targets)
        if control.confirmation.text:
            st.write(control.confirmation.text)
        offer = form(dialog, marked.targets)
        show_left_out(dialog, marked.left_out)
        label = control.confirmation.confirm or control.label
        if is_bulk:
            several = control.confirmation.confirm_several or f"{label} {{}}"
            label = several.format(counted(len(marked.targets), control.target.noun))
        return _offer(dialog, Offer(offer.actions, offer.label or label), is_bulk, control.confirmation.leaves_receipt)


def _show_targets(dialog: DialogState, control: Control[T], targets: Sequence[T]) -> None:
    """Lists the targets. A single target's warnings stand out below its row; several have theirs on their rows."""
    warnings = [list(control.confirmation.warnings(dialog.fleet, target)) for target in targets]
    below = warnings[0] if len(targets) == 1 else []
    rows = (target_row(dialog.fleet, it, [] if below else own) for it, own in zip(targets, warnings, strict=True))
    if found := [row for row in rows if row]:
        board(dialog.key("targets"), found)
    for warning in below:
        callout(warning, "orange")


def _offer(dialog: DialogState, offer: Offer, is_bulk: bool, leaves_receipt: bool) -> None:
    """Draws the confirming button. One action ends in a toast or a receipt; several, or marked rows, in a report."""
    if not offer.actions:
        return dialog.done()
    notice, actions = st.empty(), list[Action]()
    if dialog.buttons(escape_markdown(offer.label)):
        try:
            actions += offer.actions()
        except Refusal as incomplete:
            dialog.refuse(incomplete)
    if len(actions) > 1 or (actions and is_bulk):
        dialog.once("actions", lambda: actions)
        if is_bulk:
            unmark()
        dialog.begin()
    dialog.receipt_for = actions[0].target if actions and leaves_receipt else ""
    with notice:
        return dialog.settle(actions.pop if actions else None)


def _report(dialog: DialogState, actions: Sequence[Action]) -> None:
    """Runs the actions, once, and says how each went. Call it inside a placeholder."""
    outcomes: list[ActionOutcome] = []
    for future in acting.start(actions, dialog.token):
        st.progress(len(outcomes) / len(actions), f"{len(outcomes) + 1} of {len(actions)}. It goes on if you leave.")
        outcomes.append(future.result())
    session.services().publisher.publish()
    rows = [
        Row(str(place), shortened(action.target), OUTCOMES[outcome.status], notes=(Note(outcome.message),))
        for place, (action, outcome) in enumerate(zip(actions, outcomes, strict=True))
    ]
    with st.container():
        st.progress(1.0, f"{sum(outcome.status == 'done' for outcome in outcomes)} of {len(actions)} done.")
        board(dialog.key("results"), rows)
        dialog.done()


def show_left_out(dialog: DialogState, left_out: Sequence[LeftOut]) -> None:
    if left_out:
        st.write("**Left out**")
        rows = [Row(str(place), shortened(it.title), facts=(it.reason,)) for place, it in enumerate(left_out)]
        board(dialog.key("left_out"), rows)
