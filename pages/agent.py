"""One agent: what it is, what it has said, and what it waits for."""

import streamlit as st

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import changes, conversation, memory_plots, session
from paseo_ops.ui.board import board
from paseo_ops.ui.live import live
from paseo_ops.ui.text import callout, plain
from paseo_ops.views.agent_header import header_row, relatives
from paseo_ops.words import shortened

agent_id = st.query_params.get("id", "")


@live("fleet")
def header(fleet: Fleet) -> None:
    session.services().archivist.want([agent_id])
    if not (agent := fleet.agents.get(agent_id)):
        st.title("Agent", anchor=False)
        callout(why_unknown(fleet), "orange")
        st.page_link("pages/crew.py", label="Find it in Crew", icon=":material/account_tree:")
        return
    st.title(plain(shortened(agent.name, 140)), anchor=False)
    board("header", [header_row(fleet, agent_id)])
    if related := relatives(fleet, agent_id):
        with st.container(horizontal=True, gap="xxsmall"):
            for each in related:
                icon = f":material/{each.icon}:"
                st.page_link(f"pages/{each.page}.py", label=plain(each.label), icon=icon, query_params=each.query)


def why_unknown(fleet: Fleet) -> str:
    if not agent_id:
        return "This address names no agent. Open one by its title in the Inbox or in Crew."
    if not fleet.daemon.connected:
        return "This agent is unknown while the daemon is away."
    if not session.services().archivist.is_unknown(agent_id):
        return "Looking for it among the archived agents."
    return f"This daemon has no agent with the id {shortened(agent_id, 80)}. It was deleted, or is on another host."


def pick_view() -> str:
    """The URL decides, and the widget follows it."""
    view = "changes" if st.query_params.get("view") == "changes" else "conversation"
    key = f"view:{agent_id}:{view}"
    if agent_id in session.services().fleet().agents and session.actor().can_act:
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


@live("sample")
def memory(fleet: Fleet) -> None:
    if fleet.sample and agent_id in fleet.agents:
        # Closed at first, and drawn only when open: Plotly is slow to load, and the conversation comes first.
        with (section := st.expander("Memory", key="agent_memory_open", icon=":material/memory:", on_change="rerun")):
            if section.open:
                memory_plots.of_agent(fleet, agent_id)


session.services().archivist.wait_for(agent_id)
header()
(changes if pick_view() == "changes" else conversation).show(agent_id)
memory()
