"""What a tab shows of a page: where it is, and what is selected, folded and filtered there.

The URL holds each filter, so that a view can be shared, and the widgets follow it.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from paseo_ops.ui import session
from paseo_ops.ui.components import component, live_board
from paseo_ops.views.crew import new_workspace
from paseo_ops.views.filters import ListName, project_picker, workspace_picker
from paseo_ops.views.sidebar import PAGES, address
from paseo_ops.views.todos import SHOWN_BY


def go(page: str, **query: str) -> None:
    """Answers a click with an address, which the browser turns to. No earlier fold or search may hide what is there.

    `st.switch_page` would first put the new query on the old page's address, and Back would lead to that.
    """
    session.start_afresh(page.title())
    session.answer_click(address=address(page, **query))


def open_page(title: str) -> None:
    if title in PAGES:
        go(title.lower())


def show_crew(root_id: str) -> None:
    root = session.services().fleet().agents.get(root_id)
    go("crew", workspace=(root and root.workspace_id) or "", agent=root_id)


def folded() -> frozenset[str]:
    return frozenset(session.expanded().get("folded", ()))


def toggle_fold(agent_id: str) -> None:
    session.expanded()["folded"] = folded() ^ {agent_id}


def shows_all_cards(todo_id: str | None) -> bool:
    return f"all-cards:{todo_id}" in session.expanded()


def show_all_cards(todo_id: str) -> None:
    session.expanded()[f"all-cards:{todo_id}"] = True


def watch() -> None:
    """Auto-opens new workspaces, except those that were already waiting when the person chose a view."""
    if _view() != session.kept("view", lambda: None):
        session.keep("view", _view())
        session.keep("chosen_at", time.monotonic() if st.query_params else None)
    live_board("auto_open", new_workspace, _chosen_at())


def open_next(offered: str) -> None:
    """Opens the next new workspace. Each opens once, so another tab may have taken the one that was offered."""
    if workspace_id := session.services().auto_open.take(_chosen_at() or -math.inf):
        # Drop the filters, which could hide the workspace's agents.
        st.query_params.from_dict({"workspace": workspace_id})
        session.keep("view", _view())
        session.expanded().clear()
        session.search_for("")


def _chosen_at() -> float | None:
    return session.kept("chosen_at", lambda: None)


def _view() -> list[str | None]:
    return [st.query_params.get(name) for name in ("workspace", "project", "state")]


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


def pick_project(listed: ListName) -> str | None:
    chosen = st.query_params.get("project", "")
    component("picker", "picker.css")(key="pick_project", data=project_picker.subscription(listed, chosen))
    return chosen or None


def choose_place(param: str, value: str) -> None:
    """Filters by a workspace or by a project, and clears the other of the two."""
    for name in ("workspace", "project"):
        session.set_param(name, value if name == param else None)
    session.close_opened_row()
