"""The row list component, which draws every list and every row of figures."""

from collections.abc import Sequence
from dataclasses import is_dataclass
from datetime import datetime
from typing import Any

import streamlit as st

from paseo_ops.fleet.rows import PAGE, Row, Tile, look, view_only
from paseo_ops.ui import session
from paseo_ops.ui.components import component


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
    if not session.actor().can_act:
        rows = [view_only(row) for row in rows]
    data = {
        "tiles": tiles,
        "rows": rows,
        "more": look(f"Show {min(more, PAGE)} more", "more", key) if more else None,
        "empty": empty,
        "narrow": narrow,
        "moves": st.session_state.moves,
    }

    mailbox = st.session_state.get("mailbox", "")

    def clicked() -> None:
        st.session_state[mailbox] = st.session_state[key].get("click")

    component("board", "board.css")(key=key, data=[_json(data)], on_click_change=clicked)


def limit(key: str) -> int:
    """How many rows this list should be given."""
    return session.kept(f"limit:{key}", lambda: PAGE)


def show_more(key: str) -> None:
    session.keep(f"limit:{key}", limit(key) + PAGE)


def take_click(fragment: str) -> tuple[str, list[str]] | None:
    """A command and its ids, from the boards that this fragment drew. Neither can be trusted.

    Streamlit merges runs that arrive together, so each fragment has a mailbox of its own.
    """
    st.session_state.mailbox = mailbox = f"click:{fragment}"
    match st.session_state.pop(mailbox, None):
        case [str(command), *ids] if all(isinstance(each, str) for each in ids):
            return command, ids
    return None


def _json(value: Any) -> Any:
    """Empty fields are left out, because every change sends all the rows again."""
    if isinstance(value, str | int):
        return value
    if isinstance(value, datetime):
        return round(value.timestamp())
    if isinstance(value, list | tuple):
        return [_json(each) for each in value]
    return {name: _json(field) for name, field in (vars(value) if is_dataclass(value) else value).items() if field}
