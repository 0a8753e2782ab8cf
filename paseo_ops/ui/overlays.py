"""The palette and the list of keys. Their component also sets up whatever else a tab needs once."""

from collections.abc import Mapping

import streamlit as st

from paseo_ops.ui import session
from paseo_ops.ui.board import take_click
from paseo_ops.ui.components import component
from paseo_ops.ui.handlers import HANDLERS, handle_click
from paseo_ops.views import palette
from paseo_ops.views.keys import key_groups
from paseo_ops.views.rows import as_json

KEY = "overlays"
LONGEST_TEXT = 200
OPENERS = (
    '<div class="ops-openers"><button data-opens="palette">Go to… <kbd>Ctrl+K</kbd></button>'
    '<button data-opens="help">Keys <kbd>?</kbd></button></div>'
)


@st.fragment
def show(page_icons: Mapping[str, str]) -> None:
    if click := take_click(KEY):
        session.forget("palette")
        handle_click(click)
    mailbox, can_act = st.session_state.mailbox, session.actor().can_act
    data = {"keys": key_groups((handler.control for handler in HANDLERS), can_act), "moves": st.session_state.moves}
    match session.kept("palette", list[object]):
        case [int(serial), str(text)]:
            rows = palette.found(session.services().fleet(), text[:LONGEST_TEXT], page_icons, can_act)
            data["found"] = {"serial": serial, "rows": as_json(rows)}

    def typed() -> None:
        """Kept, because the browser may draw only the last of two runs."""
        session.keep("palette", st.session_state[KEY].get("typed"))

    def clicked() -> None:
        st.session_state[mailbox] = st.session_state[KEY].get("click")

    overlays = component("shell", "board.css", "overlays.css")
    overlays(key=KEY, data=[data], on_typed_change=typed, on_click_change=clicked)
