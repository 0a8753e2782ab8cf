"""Dialogs of the agent's page: a reply that was typed there, and the permission mode."""

import streamlit as st

from paseo_ops.daemon.agent import Agent
from paseo_ops.ui.dialogs import runs
from paseo_ops.ui.dialogs.agents import show_message
from paseo_ops.ui.dialogs.frame import OnDone, Opening, dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import plain


def reply(agent: Agent, text: str, on_sent: OnDone) -> None:
    if briefing := runs.briefing_of(agent):
        runs.reply(*briefing, agent, text, on_sent)
    else:
        _send(agent, text, on_sent)


@dialog("Reply", "medium")
def _send(opening: Opening, agent: Agent, text: str, on_sent: OnDone) -> None:
    show_message(opening, agent, text)
    opening.confirm("Send", lambda: services().actions.steering.reply(agent, text), on_done=on_sent)


@dialog("Change mode")
def change_mode(opening: Opening, agent: Agent) -> None:
    opening.agents("agent", [agent])
    modes, ids = agent.available_modes, [mode.id for mode in agent.available_modes]
    now = ids.index(agent.current_mode_id) if agent.current_mode_id in ids else None
    place = st.radio(
        "What it may do without asking",
        range(len(modes)),
        now,
        lambda place: plain(modes[place].label),
        opening.key("mode"),
        captions=[plain(mode.description) for mode in modes],
    )
    opening.confirm(
        "Change mode", lambda: services().actions.steering.change_mode(agent, modes[place or 0]), place == now
    )
