"""The body of an agent's page: its conversation, its pending requests, and a box to reply in."""

import streamlit as st

from paseo_ops.ui import session
from paseo_ops.ui.board import live_board
from paseo_ops.ui.components import component
from paseo_ops.ui.dialogs import runs
from paseo_ops.ui.text import callout
from paseo_ops.views.pages.agent import agent_foot


def show(agent_id: str) -> None:
    styles = ("board.css", "markup.css", "agent_tabs.css", "conversation.css")
    component("conversation", *styles)(key=f"conversation_{agent_id}", data=[agent_id, session.actor().can_act])
    live_board("foot", agent_foot, agent_id)
    if session.actor().can_act:
        _reply_box(agent_id)


def _reply_box(agent_id: str) -> None:
    """The reply box. Its key changes only once a reply is sent, which clears it. `reply_box.js` relies on that key."""
    replies = st.session_state.setdefault("replies", {})
    sent = replies.get(agent_id, 0)
    with st.form(f"reply_{agent_id}_{sent}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_area(
            "Reply", key=f"reply_text_{agent_id}_{sent}", placeholder="Reply", height=68, label_visibility="collapsed"
        )
        submitted = st.form_submit_button("Send…", icon=":material/send:")
    if submitted and not text.strip():
        callout("Write a message first.", "orange")
    elif submitted and (agent := session.services().fleet().agents.get(agent_id)):
        runs.send_typed(agent, text, lambda _: replies.update({agent_id: sent + 1}))
