"""Turning the Crew page to a new workspace."""

import math
import time

import streamlit as st

from paseo_ops.ui import session
from paseo_ops.ui.board import live_board
from paseo_ops.views.pages.crew import new_workspace


def watch() -> None:
    """An explicit destination wins: the workspaces that were waiting when someone chose a view do not take it away."""
    if _view() != session.kept("view", lambda: None):
        session.keep("view", _view())
        session.keep("chosen_at", time.monotonic() if st.query_params else None)
    live_board("auto_open", new_workspace, _chosen_at())


def open_next(offered: str) -> None:
    """Another page may have taken the workspace that was offered, since each opens once."""
    if workspace_id := session.services().auto_open.take(_chosen_at() or -math.inf):
        st.query_params.from_dict({"workspace": workspace_id})  # With no filter that could hide its agents.
        session.keep("view", _view())
        session.expanded().clear()
        session.search_for("")


def _chosen_at() -> float | None:
    return session.kept("chosen_at", lambda: None)


def _view() -> list[str | None]:
    return [st.query_params.get(name) for name in ("workspace", "project", "state")]
