"""The row list component, which draws every list and every row of figures."""

from collections.abc import Sequence

import streamlit as st

from paseo_ops.ui import session
from paseo_ops.ui.components import component
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.rows import PAGE, Row, Tile, as_json


def board(
    key: str,
    rows: Sequence[Row] = (),
    *,
    tiles: Sequence[Tile] = (),
    more: int = 0,
    empty: str = "",
    narrow: bool = False,
) -> None:
    """A click on any of its buttons waits in `take_click` for its fragment's next run."""
    can_act = session.actor().can_act
    show_rest = on_page.SHOW_MORE.button(session.services().fleet(), key, label=f"Show {min(more, PAGE)} more")
    data = {
        "tiles": as_json(tiles),
        "rows": [row.operator_json if can_act else row.viewer_json for row in rows],
        "more": as_json(show_rest if more else None),
        "empty": empty,
        "narrow": narrow,
        "moves": st.session_state.moves,
    }

    mailbox = st.session_state.get("mailbox", "")

    def clicked() -> None:
        st.session_state[mailbox] = st.session_state[key].get("click")

    component("board", "board.css")(key=key, data=[data], on_click_change=clicked)


def limit(key: str) -> int:
    """How many rows this list should be given."""
    return session.kept(f"limit:{key}", lambda: PAGE)


def show_more(key: str) -> None:
    session.keep(f"limit:{key}", limit(key) + PAGE)


def take_click(fragment: str) -> tuple[str, list[str]] | None:
    """A control's name and its target's ids, from the boards that this fragment drew. Neither can be trusted.

    Streamlit merges runs that arrive together, so each fragment has a mailbox of its own.
    """
    st.session_state.mailbox = mailbox = f"click:{fragment}"
    match st.session_state.pop(mailbox, None):
        case [str(command), *ids] if all(isinstance(each, str) for each in ids):
            return command, ids
    return None
