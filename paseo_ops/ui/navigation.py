"""What a tab shows of a page: where it is, and what is selected, folded and filtered there."""

import math
import time

import streamlit as st

from paseo_ops.ui import session
from paseo_ops.ui.board import live_board
from paseo_ops.views.pages.crew import new_workspace
from paseo_ops.views.sidebar import PAGES, address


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
        st.query_params.from_dict({"workspace": workspace_id})  # With no filter that could hide its agents.
        session.keep("view", _view())
        session.expanded().clear()
        session.search_for("")


def _chosen_at() -> float | None:
    return session.kept("chosen_at", lambda: None)


def _view() -> list[str | None]:
    return [st.query_params.get(name) for name in ("workspace", "project", "state")]
