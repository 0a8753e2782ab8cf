"""The one component through which every click on a control reaches Streamlit. `clicks.js` is the other end.

It also holds the palette and the list of keys, and sets up whatever else a tab needs once.
"""

from contextlib import suppress

import streamlit as st
from pydantic import BaseModel, ValidationError

from paseo_ops.ui import board, session
from paseo_ops.ui.components import component
from paseo_ops.ui.handlers import HANDLERS, BulkClick, Click, handle_click
from paseo_ops.views.keys import key_groups

KEY = "clicks"


class ClickMessage(BaseModel):
    """A click as the browser sends it, again and again until it is answered."""

    number: int
    full_runs: int
    """How many full runs the browser had drawn. If there has been another since, the request's URL may be outdated."""
    click: Click | BulkClick


@st.fragment
def show() -> None:
    """Handles a click. It is a fragment, so that opening a dialog or making a change does not rerun the page."""
    state = st.session_state
    if (message := state.pop("click_message", None)) and _is_new(message):
        state.answer = {"number": message.number}
        handle_click(message.click)
    data = {
        "keys": key_groups((handler.control for handler in HANDLERS), session.actor().can_act),
        "full_runs": state.full_runs,
        "answer": state.get("answer"),
        "marks_used": board.marks_used(),
        "receipts": state.get("receipts", []),
    }
    component("shell", "board.css", "overlays.css")(key=KEY, data=[data], on_click_change=_receive)


def _receive() -> None:
    with suppress(ValidationError):
        st.session_state.click_message = ClickMessage.model_validate(st.session_state.get(KEY, {}).get("click"))


def _is_new(message: ClickMessage) -> bool:
    answered = st.session_state.get("answer", {}).get("number")
    return bool(message.number != answered and message.full_runs == st.session_state.full_runs)
