"""One turn as the journal has it, which is where a search leads. It asks the daemon nothing, so it wakes no agent."""

import re

import streamlit as st

from paseo_ops.ui import session
from paseo_ops.ui.board import board
from paseo_ops.ui.components import markup
from paseo_ops.ui.text import callout
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls.control import present
from paseo_ops.views.conversation_view import OUTCOME_BADGES
from paseo_ops.views.markup.markdown import rendered
from paseo_ops.views.markup.safe import as_typed
from paseo_ops.views.rows import Row
from paseo_ops.words import folder_name, shortened


def show(agent_id: str, turn_id: str) -> None:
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
