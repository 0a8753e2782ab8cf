"""Dialogs for several agents at once. Requests are not among them: each is judged alone."""

from collections.abc import Callable, Sequence

import streamlit as st

from paseo_ops.actions.agents import check_message
from paseo_ops.actions.path import Action
from paseo_ops.crew.archive import preview_together
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet import reclaim
from paseo_ops.ui.dialogs.agents import NUDGE, WHAT_MARKING_DOES, show_archived
from paseo_ops.ui.dialogs.frame import Opening
from paseo_ops.ui.dialogs.reclaim import WHAT_CLOSING_DOES
from paseo_ops.ui.dialogs.several import Offer, bulk_dialog
from paseo_ops.ui.session import services
from paseo_ops.views.agent_rows import message_warnings
from paseo_ops.views.controls.targets import News
from paseo_ops.words import counted


def _each(verb: str, agents: Sequence[Agent], action: Callable[[Agent], Action]) -> Offer:
    return Offer(f"{verb} {counted(len(agents), 'agent')}", lambda: [action(agent) for agent in agents])


@bulk_dialog("Nudge", done="Sent to")
def nudge(opening: Opening, agents: Sequence[Agent]) -> Offer:
    opening.agents("agents", agents, message_warnings)
    text = st.text_area("Message", NUDGE, key=opening.key("text"))
    return _each("Send to", agents, lambda agent: services().actions.agents.nudge(agent, check_message(text)))


@bulk_dialog("Stop", done="Stopped")
def stop(opening: Opening, agents: Sequence[Agent]) -> Offer:
    opening.agents("agents", agents)
    st.write("Their turns end now, and their requests are cancelled. They stay loaded, with their history.")
    return _each("Stop", agents, services().actions.agents.stop)


@bulk_dialog("Close", done="Closed")
def close(opening: Opening, agents: Sequence[Agent]) -> Offer:
    def in_use(agent: Agent) -> list[str]:
        objection = reclaim.objection(opening.fleet, agent)
        return [f"It may be in use: {objection}."] if objection else []

    opening.agents("agents", agents, in_use)
    st.write(WHAT_CLOSING_DOES)
    return _each("Close", agents, services().actions.reclaim.close)


@bulk_dialog("Archive", done="Archived")
def archive(opening: Opening, agents: Sequence[Agent]) -> Offer:
    together = preview_together(agents, opening.fleet.forest)
    show_archived(opening, together.whole)
    label = f"Archive {counted(len(together.whole.archived), 'agent')}"
    return Offer(label, lambda: [*map(services().actions.agents.archive_with_others, together.parts)])


@bulk_dialog("Mark as seen", done="Marked")
def mark_seen(opening: Opening, news: Sequence[News]) -> Offer:
    opening.agents("agents", [each.agent for each in news])
    st.write(WHAT_MARKING_DOES)
    mark = services().actions.agents.mark_seen
    return Offer(
        f"Mark {len(news):,} as seen", lambda: [mark({each.agent.id: each.at}, each.agent.name) for each in news]
    )
