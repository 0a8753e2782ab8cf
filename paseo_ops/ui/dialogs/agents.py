"""Dialogs that steer one agent."""

from collections.abc import Sequence

import streamlit as st

from paseo_ops.crew.archive import ArchivePreview, preview_archive
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.inbox import news
from paseo_ops.ui.dialogs.frame import Opening, dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, callout, scrolling
from paseo_ops.views.agent_rows import message_warnings
from paseo_ops.words import counted

NUDGE = "Please carry on, and tell me if anything is in your way."
NUDGES = {
    "cut_off": "Your last turn was cut off when the daemon stopped. Check what was left half done, and carry on.",
    "dropped": "Your last request was dropped before I could answer it. Please ask again, and carry on.",
}
WHAT_MARKING_DOES = "They leave the Inbox until they have news again. No agent is started or changed."
WAYS = {
    "Interrupt": "Ends its turn now, and starts a new one with your message.",
    "Prefer steering": "Joins the running turn where the provider can do that, and otherwise interrupts.",
}


def warn_of_a_message(agent: Agent) -> None:
    for warning in message_warnings(agent):
        callout(warning, "orange")


def show_message(opening: Opening, agent: Agent, text: str) -> None:
    opening.agents("agent", [agent])
    warn_of_a_message(agent)
    aside("It is sent exactly this:")
    scrolling(text)


@dialog("Nudge")
def nudge(opening: Opening, agent: Agent) -> None:
    opening.agents("agent", [agent])
    warn_of_a_message(agent)
    item = news(opening.fleet, agent)
    text = st.text_area("Message", NUDGES.get(item.kind if item else "", NUDGE), key=opening.key("text"))
    opening.confirm("Send", lambda: services().actions.agents.nudge(agent, text))


@dialog("Redirect")
def redirect(opening: Opening, agent: Agent) -> None:
    opening.agents("agent", [agent])
    if agent.pending_permissions or not agent.loaded:
        warn_of_a_message(agent)
    text = st.text_area("What it should do instead", key=opening.key("text"))
    way = st.radio("How", WAYS, captions=list(WAYS.values()), key=opening.key("way"))
    opening.confirm("Send", lambda: services().actions.agents.redirect(agent, text, steer=way != "Interrupt"))


@dialog("Stop")
def stop(opening: Opening, agent: Agent) -> None:
    opening.agents("agent", [agent])
    st.write("Its turn ends now, and any request of its is cancelled. It stays loaded, with its history.")
    opening.confirm("Stop", lambda: services().actions.agents.stop(agent))


@dialog("Reload")
def reload(opening: Opening, agent: Agent) -> None:
    opening.agents("agent", [agent])
    st.write("Paseo starts its process again, with its history. The turn that it was in is lost.")
    opening.confirm("Reload", lambda: services().actions.agents.reload(agent))


@dialog("Start the agent")
def wake(opening: Opening, agent: Agent) -> None:
    opening.agents("agent", [agent])
    st.write("Paseo must start its process to read its messages. It is sent nothing, and holds memory until closed.")
    opening.confirm("Start and read", lambda: services().actions.agents.wake(agent))


@dialog("Detach")
def detach(opening: Opening, agent: Agent) -> None:
    opening.agents("agent", [agent])
    if parent := opening.fleet.agents.get(agent.parent_id or ""):
        st.write("It keeps running, with its own descendants, but is no longer a child of:")
        opening.agents("parent", [parent])
    opening.confirm("Detach", lambda: services().actions.agents.detach(agent))


@dialog("Archive")
def archive(opening: Opening, agent: Agent) -> None:
    preview = preview_archive(agent, opening.fleet.agents.values())
    show_archived(opening, preview)
    label = f"Archive {counted(len(preview.archived), 'agent')}"
    opening.confirm(label, lambda: services().actions.agents.archive(preview))


def show_archived(opening: Opening, preview: ArchivePreview) -> None:
    st.write("**To be archived** and closed. Paseo keeps the history.")
    opening.agents("archived", preview.archived)
    if working := sum(each.at_work for each in preview.archived):
        callout(f"{counted(working, 'of them is', 'of them are')} working or waiting, and will be cut off.", "orange")
    if preview.detached:
        st.write("**To be detached**, because they are in another workspace or open in a tab. They carry on.")
        opening.agents("detached", preview.detached)


@dialog("Mark all as seen")
def mark_all_seen(opening: Opening, results: Sequence[Agent], failures: Sequence[Agent]) -> None:
    st.write(WHAT_MARKING_DOES)
    chosen: list[Agent] = []
    for agents, noun in ((results, "unread result"), (failures, "failure")):
        if agents and st.checkbox(counted(len(agents), noun), True, opening.key(noun)):
            chosen += agents
    ends = {agent.id: opening.fleet.news_at(agent) for agent in chosen}
    opening.confirm(
        "Mark as seen", lambda: services().actions.agents.mark_seen(ends, counted(len(ends), "agent")), not ends
    )
