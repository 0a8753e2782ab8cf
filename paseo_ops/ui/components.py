"""Placing the browser-side components. They are plain JavaScript and CSS files in `assets`, with no build step."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import ParamSpec

import streamlit as st
from plotly.offline import get_plotlyjs, get_plotlyjs_version
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from paseo_ops.ui import session
from paseo_ops.views.charts import Chart
from paseo_ops.views.live import LiveView
from paseo_ops.views.markup.safe import Html
from paseo_ops.views.rows import PAGE, Board, Row, Tile, as_json

P = ParamSpec("P")

PATH = "/_ops/assets/{version}/{name}"
# Streamlit runs a component's script from a blob, where only a whole URL can be imported.
# Streamlit would take a single line for a file name.
LOADER = 'const module = await import(location.origin + "{path}")\nexport default module.default'


@cache
def texts() -> dict[str, str]:
    """The text of every file in `assets`, by name."""
    folder = files("paseo_ops.ui").joinpath("assets")
    return {file.name: file.read_text("utf-8") for file in sorted(folder.iterdir(), key=str) if file.is_file()}


@cache
def _version() -> str:
    return hashlib.sha256(repr((texts(), get_plotlyjs_version())).encode()).hexdigest()[:12]


def script_path(name: str) -> str:
    """A script's URL path. It changes when any asset does, so a browser may cache it for good."""
    return PATH.format(version=_version(), name=name)


def _script(request: Request) -> Response:
    name = request.path_params["name"]
    if not (text := get_plotlyjs() if name == "plotly.js" else name.endswith(".js") and texts().get(name)):
        return Response(status_code=404)
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(text, headers=headers, media_type="text/javascript")


SCRIPTS = Route(PATH, _script)


def asset(name: str) -> str:
    return texts()[name]


@cache
def component(name: str, *stylesheets: str, isolated: bool = True) -> Callable[..., object]:
    """Registered at first use, because that needs a running server.

    Give it `data` as a list: for a dictionary Streamlit imports pandas and Arrow to look for tables in it.
    """
    loader = LOADER.format(path=script_path(f"{name}.js"))
    css = "".join(map(asset, stylesheets)) or None
    return st.components.v2.component(name, js=loader, css=css, isolate_styles=isolated)


def markup(key: str, html: Html, tallest_rem: int = 0) -> None:
    """Draws sanitized HTML. It scrolls beyond `tallest_rem`, so give none for what a person is about to allow."""
    component("markup", "markup.css")(key=key, data=[html, tallest_rem])


def live_board(key: str, view: LiveView[P, Board], /, *args: P.args, **kwargs: P.kwargs) -> None:
    _place_board(key, {"live": view.subscription(*args, **kwargs)})


def board(key: str, rows: Sequence[Row] = (), *, tiles: Sequence[Tile] = (), more: int = 0, empty: str = "") -> None:
    """A static board, which changes only at the next run, as in a dialog."""
    content = Board(rows, tiles=tiles, more=more, empty=empty)
    _place_board(key, {"still": as_json(content if session.actor().can_act else content.for_viewers())})


def _place_board(key: str, source: dict[str, object]) -> None:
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
