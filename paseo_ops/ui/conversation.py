"""The body of an agent's page: its conversation, its pending requests, and a box to reply in."""

import streamlit as st

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import session
from paseo_ops.ui.board import board
from paseo_ops.ui.components import component
from paseo_ops.ui.dialogs import steering
from paseo_ops.ui.live import live
from paseo_ops.ui.text import callout
from paseo_ops.views.agent_foot import foot_rows


def show(agent_id: str) -> None:
    @live("fleet")
    def conversation(fleet: Fleet) -> None:
        if not (agent := fleet.agents.get(agent_id)):
            return
        can_act = session.actor().can_act
        rows = foot_rows(fleet, agent_id, can_act)
        below = "request" if agent.pending_permissions else "note" if rows else "reply"
        styles = ("board.css", "markup.css", "conversation.css")
        component("conversation", *styles)(key=f"conversation_{agent_id}", data=[agent_id, below])
        with st.container():  # It holds the place, so that the box below keeps its focus when a request comes.
            if rows:
                board("foot", rows)
        if can_act:
            _reply_box(fleet, agent_id)

    conversation()


def _reply_box(fleet: Fleet, agent_id: str) -> None:
    """Its text stays until it has been sent, which gives it a new key. `reply_box.js` goes by that key."""
    replies = st.session_state.setdefault("replies", {})
    sent = replies.get(agent_id, 0)
    with st.form(f"reply_{agent_id}_{sent}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_area(
            "Reply", key=f"reply_text_{agent_id}_{sent}", placeholder="Reply", height=68, label_visibility="collapsed"
        )
        submitted = st.form_submit_button("Send…", icon=":material/send:")
    if submitted and not text.strip():
        callout("Write a message first.", "orange")
    elif submitted:
        steering.reply(fleet.agents[agent_id], text, lambda _: replies.update({agent_id: sent + 1}))
