"""The body of an agent's page: its conversation with a box to reply in, or the past turn that a search found."""

import re

import streamlit as st

from paseo_ops.ui import session
from paseo_ops.ui.components import board, component, live_board, markup
from paseo_ops.ui.dialogs import runs
from paseo_ops.ui.text import callout
from paseo_ops.views.agent import agent_foot
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.control import present
from paseo_ops.views.conversation import OUTCOME_BADGES
from paseo_ops.views.markup.markdown import rendered
from paseo_ops.views.markup.safe import as_typed
from paseo_ops.views.rows import Row
from paseo_ops.words import folder_name, shortened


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


def show_past_turn(agent_id: str, turn_id: str) -> None:
    """Shows one turn from the journal. It asks the daemon nothing, so it wakes no agent."""
    services = session.services()
    turn = services.stored.journal.turn(agent_id, int(turn_id)) if re.fullmatch("[0-9]{1,18}", turn_id) else None
    if not turn:
        callout("The journal has no such turn. Old turns are removed.", "orange")
        return
    fleet = services.fleet()
    agent = fleet.agents.get(agent_id)
    whole = on_page.OPEN_AGENT.button(fleet, agent, prominent=True, label="Whole conversation") if agent else None
    row = Row(
        turn_id,
        f"Turn of {turn.ended_at.astimezone(session.zone()):%Y-%m-%d %H:%M}",
        OUTCOME_BADGES[turn.outcome],
        tuple(filter(None, (shortened(turn.agent_name), folder_name(turn.project), turn.model))),
        buttons=present(whole),
    )
    board("past_turn", [row])
    parts = (("Prompt", [turn.prompt], rendered), ("Reply", turn.replies, rendered), ("Error", [turn.error], as_typed))
    for heading, texts, render in parts:
        if said := [text for text in texts if text]:
            st.subheader(heading, anchor=False)
            for place, text in enumerate(said):
                markup(f"past_turn_{heading}_{place}", render(text))
