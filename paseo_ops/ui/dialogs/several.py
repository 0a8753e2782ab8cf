"""One confirmation for the marked rows. Each is an action of its own, with an outcome of its own."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import NamedTuple, TypeVar

import streamlit as st

from paseo_ops.actions.path import Action, Outcome
from paseo_ops.errors import Refusal
from paseo_ops.ui import acting, session
from paseo_ops.ui.board import board, unmark
from paseo_ops.ui.dialogs.frame import Opening, dialog
from paseo_ops.ui.text import callout
from paseo_ops.views.activity_view import OUTCOMES
from paseo_ops.views.controls.control import LeftOut, Marked
from paseo_ops.views.rows import Note, Row
from paseo_ops.words import shortened

T = TypeVar("T")


class Offer(NamedTuple):
    label: str
    actions: Callable[[], Sequence[Action]]
    """Called at the confirmation. A Refusal keeps the dialog as it is."""


def bulk_dialog(
    title: str, done: str
) -> Callable[[Callable[[Opening, Sequence[T]], Offer]], Callable[[Marked[T]], None]]:
    """The body names the targets and asks what it needs. `done` is the word for those that worked, as "Stopped"."""

    def decorate(body: Callable[[Opening, Sequence[T]], Offer]) -> Callable[[Marked[T]], None]:
        @dialog(title, "medium")
        @wraps(body)
        def framed(opening: Opening, marked: Marked[T]) -> None:
            stage = st.empty()  # So that the progress bar replaces all of it at once.
            if not opening.begun:
                with stage.container():
                    offer = body(opening, marked.targets)
                    show_left_out(opening, marked.left_out)
                    _ask(opening, offer)
            if opening.begun:
                with stage:
                    report(opening, opening.once("actions", list[Action]), done)

        return framed

    return decorate


def report(opening: Opening, actions: Sequence[Action], done: str) -> None:
    """Runs them, once, and says how each went. Call it inside a placeholder."""
    outcomes: list[Outcome] = []
    for future in acting.start(actions, opening.token):
        st.progress(len(outcomes) / len(actions), f"{len(outcomes) + 1} of {len(actions)}. It goes on if you leave.")
        outcomes.append(future.result())
    session.services().publisher.publish()
    rows = [
        Row(str(place), shortened(action.target), OUTCOMES[outcome.status], notes=(Note(outcome.message),))
        for place, (action, outcome) in enumerate(zip(actions, outcomes, strict=True))
    ]
    with st.container():
        st.progress(1.0, f"{done} {sum(outcome.status == 'done' for outcome in outcomes)} of {len(actions)}.")
        board(opening.key("results"), rows)
        opening.done()


def _ask(opening: Opening, offer: Offer) -> None:
    notice = st.empty()
    with st.container(horizontal=True):
        confirmed = st.button(offer.label, opening.key("begin"), type="primary")
        opening.cancel()
    if confirmed:
        try:
            opening.once("actions", offer.actions)
        except Refusal as incomplete:
            with notice:
                callout(str(incomplete), "red")
        else:
            opening.begun = True
            unmark()


def show_left_out(opening: Opening, left_out: Sequence[LeftOut]) -> None:
    if left_out:
        st.write("**Left out**")
        rows = [Row(str(place), shortened(it.title), facts=(it.reason,)) for place, it in enumerate(left_out)]
        board(opening.key("left_out"), rows)
