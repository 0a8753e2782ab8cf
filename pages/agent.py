"""One agent: what it is, what it has said, and what it waits for."""

import streamlit as st

from paseo_ops.memory.history import SPANS
from paseo_ops.ui import changes, conversation, session
from paseo_ops.ui.components import live_board, live_chart
from paseo_ops.views.agent import agent_header
from paseo_ops.views.memory_charts import memory_of_agent

agent_id, services = st.query_params.get("id", ""), session.services()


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


services.archive_fetcher.wait_for(agent_id)
known, turn_id = agent_id in services.fleet().agents, st.query_params.get("turn")
if known and not turn_id and st.query_params.get("view") == "changes":
    changes.show(agent_id)
else:
    live_board("header", agent_header, agent_id, known)
    if turn_id:
        conversation.show_past_turn(agent_id, turn_id)
    elif known:
        conversation.show(agent_id)
        if services.fleet().daemon.local:
            memory()
