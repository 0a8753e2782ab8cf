"""One agent: what it is, what it has said, and what it waits for."""

import streamlit as st

from paseo_ops.memory.history import SPANS
from paseo_ops.ui import changes, conversation, past_turn, session
from paseo_ops.ui.board import live_board, live_chart
from paseo_ops.views.pages.agent import agent_header
from paseo_ops.views.pages.memory import memory_of_agent

agent_id, services = st.query_params.get("id", ""), session.services()


def pick_view() -> str:
    """The URL decides, and the widget follows it."""
    view = "changes" if st.query_params.get("view") == "changes" else "conversation"
    key = f"view:{agent_id}:{view}"
    if session.actor().can_act:
        st.segmented_control(
            "View",
            ("conversation", "changes"),
            default=view,
            required=True,
            format_func=str.capitalize,
            key=key,
            on_change=lambda: session.set_param("view", "changes" if st.session_state[key] == "changes" else None),
            label_visibility="collapsed",
        )
    return view


@st.fragment
def memory() -> None:
    # Closed at first, and drawn only when open: Plotly is slow to load, and the conversation comes first.
    with (section := st.expander("Memory", key="agent_memory_open", icon=":material/memory:", on_change="rerun")):
        if section.open:
            periods = list(SPANS)
            period = st.segmented_control(
                "Period", periods, default=periods[0], required=True, label_visibility="collapsed"
            )
            live_chart("agent_memory", memory_of_agent, agent_id, period)


services.archivist.wait_for(agent_id)
known = agent_id in services.fleet().agents
live_board("header", agent_header, agent_id, known)
if turn_id := st.query_params.get("turn"):
    past_turn.show(agent_id, turn_id)
elif known:
    with st.container():  # The two views differ in length, and what follows must keep its place.
        (changes if pick_view() == "changes" else conversation).show(agent_id)
    if services.fleet().daemon.local:
        memory()
