"""Turning the Crew page to a new workspace."""

import math
import time

import streamlit as st

from paseo_ops.ui import session


def follow() -> None:
    """An explicit destination wins: the workspaces that were waiting when someone chose a view do not take it away."""
    if _view() != session.kept("view", lambda: None):
        session.keep("view", _view())
        session.keep("chosen_at", time.monotonic() if st.query_params else -math.inf)
    if not session.actor().can_act or st.session_state.dialog_open:  # A workspace opens once, for one page.
        return
    if workspace_id := session.services().auto_open.take(session.kept("chosen_at", lambda: -math.inf)):
        st.query_params.from_dict({"workspace": workspace_id})  # With no filter that could hide its agents.
        session.keep("view", _view())
        session.forget("folded")
        session.search_for("")
        session.count_move()


def _view() -> list[str | None]:
    return [st.query_params.get(name) for name in ("workspace", "project", "state")]
