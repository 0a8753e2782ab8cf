"""Dialogs that get memory back."""

from collections.abc import Sequence

import streamlit as st

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet import reclaim
from paseo_ops.fleet.cost import todo_crew
from paseo_ops.fleet.holdings import closable
from paseo_ops.todos.model import Todo
from paseo_ops.ui.dialogs.frame import Opening, dialog
from paseo_ops.ui.dialogs.several import report
from paseo_ops.ui.session import services
from paseo_ops.ui.text import callout
from paseo_ops.words import counted, shortened, size

WHAT_CLOSING_DOES = (
    "Closing ends an agent's process. It is not archived: its record and history stay, and a message resumes it. "
    "A running turn, pending requests, and the shells and servers that it started are lost."
)


@dialog("Close")
def close(opening: Opening, agent: Agent) -> None:
    opening.receipt_for = agent.name
    opening.agents("agent", [agent])
    st.write(WHAT_CLOSING_DOES)
    if objection := reclaim.objection(opening.fleet, agent):
        callout(f"It may be in use: {objection}.", "orange")
    opening.confirm("Close anyway" if objection else "Close agent", lambda: services().actions.reclaim.close(agent))


@dialog("Reclaim all that can close", "medium")
def reclaim_all(opening: Opening, workspace_id: str | None = None) -> None:
    _close_many(opening, closable(opening.fleet, workspace_id), must_be_stale=True)


@dialog("Release the crew", "medium")
def release(opening: Opening, todo: Todo) -> None:
    opening.todo(todo)
    crew = [agent for agent in todo_crew(opening.fleet, todo) if agent.loaded]
    objections = {agent.id: reclaim.objection(opening.fleet, agent) for agent in crew}
    for agent in crew:
        if objections[agent.id]:
            callout(f"{shortened(agent.name)} stays open: {objections[agent.id]}.", "orange")
    _close_many(opening, [agent for agent in crew if not objections[agent.id]], must_be_stale=False)


def _close_many(opening: Opening, agents: Sequence[Agent], must_be_stale: bool) -> None:
    if not agents:
        st.write("Nothing can close now.")
        return opening.done()
    # All of it is in one placeholder, so that the progress bar replaces it at once.
    preview = st.empty()
    if not opening.begun:
        with preview.container():
            opening.agents("agents", agents)
            held = size(reclaim.held_by(opening.fleet, agents))
            st.write(f"This should free about **{held}**. Each is checked again at its turn.")
            st.caption(WHAT_CLOSING_DOES)
            return opening.offer(f"Close {counted(len(agents), 'agent')}")
    actions = [services().actions.reclaim.close_if_idle(agent, must_be_stale) for agent in agents]
    with preview:
        return report(opening, actions, "Closed")
