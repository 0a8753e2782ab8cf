"""The row list component, which draws every list and every row of figures."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import streamlit as st
from pydantic import BaseModel, ValidationError

from paseo_ops.ui import session
from paseo_ops.ui.components import component
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.control import MarkedRow
from paseo_ops.views.rows import PAGE, Row, Tile, as_json


class Click(NamedTuple):
    """A control's name and its target's ids, as the browser sent them. Neither can be trusted."""

    control: str
    ids: list[str]


class BulkClick(BaseModel):
    control: str
    rows: list[MarkedRow]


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
        "key": key,
        "tiles": as_json(tiles),
        "rows": [row.operator_json if can_act else row.viewer_json for row in rows],
        "more": as_json(show_rest if more else None),
        "empty": empty,
        "narrow": narrow,
        "moves": st.session_state.moves,
        "marks_used": st.session_state.get("marks_used", 0),
    }

    mailbox = st.session_state.get("mailbox", "")

    def clicked() -> None:
        st.session_state[mailbox] = st.session_state[key].get("click")

    component("board", "board.css", "markup.css")(key=key, data=[data], on_click_change=clicked)


def limit(key: str) -> int:
    """How many rows this list should be given."""
    return session.kept(f"limit:{key}", lambda: PAGE)


def show_more(key: str) -> None:
    session.keep(f"limit:{key}", limit(key) + PAGE)


def unmark() -> None:
    """For a bulk dialog, once it is confirmed. One that is cancelled leaves the rows marked."""
    st.session_state.marks_used = st.session_state.get("marks_used", 0) + 1


def take_click(fragment: str) -> Click | BulkClick | None:
    """From the boards that this fragment drew.

    Streamlit merges runs that arrive together, so each fragment has a mailbox of its own.
    """
    st.session_state.mailbox = mailbox = f"click:{fragment}"
    match st.session_state.pop(mailbox, None):
        case [str(control), *ids] if all(isinstance(each, str) for each in ids):
            return Click(control, ids)
        case dict(bulk):
            with suppress(ValidationError):
                return BulkClick.model_validate(bulk)
    return None
