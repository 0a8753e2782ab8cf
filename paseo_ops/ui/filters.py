"""The filters of a list. The URL holds each choice, so that a view can be shared, and the widgets follow it."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from paseo_ops.ui import session
from paseo_ops.ui.components import component
from paseo_ops.views.pages.filters import Listed, project_picker, workspace_picker
from paseo_ops.views.todo_view import SHOWN_BY


@contextmanager
def toolbar() -> Iterator[DeltaGenerator]:
    """The one band above a list. Draw its pickers and search box inside, which a phone folds away unless one is in use.

    It yields the place for the counts, which come first but depend on the others.
    """
    in_use = any(st.query_params.get(name) for name in ("q", "project", "workspace"))
    with st.container(horizontal=True, key="toolbar"):
        counts = st.container(key="toolbar_counts")
        st.html(f'<details class="ops-fold" {"open" * in_use}><summary aria-label="Filters"></summary></details>')
        yield counts


def pressed_tiles() -> frozenset[str]:
    """The pressed counts, from the URL's `state`, which can hold any name. A link to Todos can name a set in `show`."""
    named = frozenset(filter(None, st.query_params.get("state", "").split(",")))
    return named or frozenset(SHOWN_BY.get(st.query_params.get("show", ""), ()))


def toggle_tile(name: str) -> None:
    session.set_param("state", ",".join(sorted(pressed_tiles() ^ {name})))
    session.set_param("show", None)
    session.close_opened_row()


def pick_workspace() -> str | None:
    chosen = st.query_params.get("workspace", "")
    component("picker", "picker.css")(key="pick_workspace", data=workspace_picker.subscription(chosen))
    return chosen or None


def pick_project(listed: Listed) -> str | None:
    chosen = st.query_params.get("project", "")
    component("picker", "picker.css")(key="pick_project", data=project_picker.subscription(listed, chosen))
    return chosen or None


def choose_place(param: str, value: str) -> None:
    """Filters by a workspace or by a project, and clears the other of the two."""
    for name in ("workspace", "project"):
        session.set_param(name, value if name == param else None)
    session.close_opened_row()
