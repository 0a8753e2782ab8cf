"""Placing the components that draw boards and charts. A live one is kept up to date by the feed, with no rerun."""

from collections.abc import Sequence
from typing import ParamSpec

import streamlit as st

from paseo_ops.ui import session
from paseo_ops.ui.components import component
from paseo_ops.views.charts import Chart
from paseo_ops.views.live import LiveView
from paseo_ops.views.rows import PAGE, Board, Row, Tile, as_json

P = ParamSpec("P")


def live_board(key: str, view: LiveView[P, Board], /, *args: P.args, **kwargs: P.kwargs) -> None:
    _place(key, {"live": view.subscription(*args, **kwargs)})


def board(key: str, rows: Sequence[Row] = (), *, tiles: Sequence[Tile] = (), more: int = 0, empty: str = "") -> None:
    """A static board, which changes only at the next run, as in a dialog."""
    content = Board(rows, tiles=tiles, more=more, empty=empty)
    _place(key, {"still": as_json(content if session.actor().can_act else content.for_viewers())})


def _place(key: str, source: dict[str, object]) -> None:
    data = {"key": key, "page_size": PAGE, "marks_used": marks_used(), **source}
    component("board", "board.css", "markup.css")(key=key, data=[data])


def live_chart(key: str, view: LiveView[P, Chart], /, *args: P.args, **kwargs: P.kwargs) -> None:
    _place_chart(key, {"live": view.subscription(*args, **kwargs)})


def chart(key: str, content: Chart) -> None:
    _place_chart(key, {"still": as_json(content)})


def _place_chart(key: str, source: dict[str, object]) -> None:
    component("chart", isolated=False)(key=key, data=[source])  # Plotly puts its styles in the document.


def limit(key: str) -> int:
    """How many rows this list should be given."""
    rows: int = session.expanded().get(f"limit:{key}", PAGE)
    return rows


def show_more(key: str) -> None:
    session.expanded()[f"limit:{key}"] = limit(key) + PAGE


def marks_used() -> int:
    """How many bulk actions were confirmed. The browser unmarks all rows when this count changes."""
    count: int = st.session_state.get("marks_used", 0)
    return count


def unmark() -> None:
    """Unmarks all rows, once a bulk dialog is confirmed. A cancelled dialog leaves them marked."""
    st.session_state.marks_used = marks_used() + 1
