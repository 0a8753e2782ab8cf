"""The fields of the dialogs that steer agents."""

from collections.abc import Sequence

import streamlit as st

from paseo_ops.actions.agents import check_message
from paseo_ops.crew.tree import preview_archive, preview_together
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet import reclaim
from paseo_ops.fleet.cost import todo_crew
from paseo_ops.fleet.inbox import news
from paseo_ops.fleet.memory import closable
from paseo_ops.todos.model import Todo
from paseo_ops.ui.dialogs.confirm import Offer
from paseo_ops.ui.dialogs.frame import DialogState, as_dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, callout, escape_markdown, scrolling
from paseo_ops.views.controls.agents import MARK_AS_SEEN, WHAT_CLOSING_DOES, message_warnings
from paseo_ops.words import counted, shortened, size

NUDGE = "Please carry on, and tell me if anything is in your way."
NUDGES = {
    "cut_off": "Your last turn was cut off when the daemon stopped. Check what was left half done, and carry on.",
    "dropped": "Your last request was dropped before I could answer it. Please ask again, and carry on.",
}
METHODS = {
    "Interrupt": "Ends its turn now, and starts a new one with your message.",
    "Prefer steering": "Joins the running turn where the provider can do that, and otherwise interrupts.",
}


def show_recipient(dialog: DialogState, agent: Agent) -> None:
    dialog.agents("agent", [agent])
    for warning in message_warnings(dialog.fleet, agent):
        callout(warning, "orange")


def show_message(text: str, lead: str = "It") -> None:
    aside(f"{lead} is sent exactly this:")
    scrolling(text)


def nudge(dialog: DialogState, agents: Sequence[Agent]) -> Offer:
    suggested = {NUDGES.get(item.kind) if (item := news(dialog.fleet, agent)) else None for agent in agents}
    text = st.text_area("Message", (len(suggested) == 1 and suggested.pop()) or NUDGE, key=dialog.key("text"))
    return Offer(lambda: [services().actions.agents.nudge(agent, check_message(text)) for agent in agents])


def redirect(dialog: DialogState, agents: Sequence[Agent]) -> Offer:
    text = st.text_area("What it should do instead", key=dialog.key("text"))
    steer = st.radio("How", METHODS, captions=list(METHODS.values()), key=dialog.key("way")) != "Interrupt"
    return Offer(lambda: [services().actions.agents.redirect(agent, text, steer) for agent in agents])


def archive(dialog: DialogState, agents: Sequence[Agent]) -> Offer:
    do, fleet = services().actions.agents, dialog.fleet
    if len(agents) == 1:
        whole = preview_archive(agents[0], fleet.agents.values())
        actions = [do.archive(whole)]
    else:
        together = preview_together(agents, fleet.tree)
        whole, actions = together.whole, [*map(do.archive_with_others, together.parts)]
    chosen = {agent.id for agent in agents}
    if descendants := [agent for agent in whole.archived if agent.id not in chosen]:
        st.write("**Also archived**, as descendants:")
        dialog.agents("archived", descendants)
    if working := sum(agent.at_work for agent in whole.archived):
        callout(f"{counted(working, 'of them is', 'of them are')} working or waiting, and will be cut off.", "orange")
    if whole.detached:
        st.write("**To be detached**, because they are in another workspace or open in a tab. They carry on.")
        dialog.agents("detached", whole.detached)
    return Offer(lambda: actions, f"Archive {counted(len(whole.archived), 'agent')}")


def reclaim_all(dialog: DialogState, workspace_ids: Sequence[str | None]) -> Offer:
    return _close_idle(dialog, closable(dialog.fleet, workspace_ids[0]), must_be_stale=True)


def release(dialog: DialogState, todos: Sequence[Todo]) -> Offer:
    idle = []
    for agent in (agent for todo in todos for agent in todo_crew(dialog.fleet, todo) if agent.loaded):
        if objection := reclaim.objection(dialog.fleet, agent):
            callout(f"{shortened(agent.name)} stays open: {objection}.", "orange")
        else:
            idle.append(agent)
    return _close_idle(dialog, idle, must_be_stale=False)


def _close_idle(dialog: DialogState, agents: Sequence[Agent], must_be_stale: bool) -> Offer:
    if not agents:
        st.write("Nothing can close now.")
        return Offer(None)
    dialog.agents("agents", agents)
    held = size(reclaim.held_by(dialog.fleet, agents))
    st.write(f"This should free about **{held}**. Each is checked again at its turn.")
    aside(WHAT_CLOSING_DOES)
    close = services().actions.reclaim.close_if_idle
    return Offer(lambda: [close(agent, must_be_stale) for agent in agents], f"Close {counted(len(agents), 'agent')}")


@as_dialog("Change mode")
def change_mode(dialog: DialogState, agent: Agent) -> None:
    dialog.agents("agent", [agent])
    modes, ids = agent.available_modes, [mode.id for mode in agent.available_modes]
    now = ids.index(agent.current_mode_id) if agent.current_mode_id in ids else None
    place = st.radio(
        "What it may do without asking",
        range(len(modes)),
        now,
        lambda place: escape_markdown(modes[place].label),
        dialog.key("mode"),
        captions=[escape_markdown(mode.description) for mode in modes],
    )
    dialog.confirm("Change mode", lambda: services().actions.agents.change_mode(agent, modes[place or 0]), place == now)


@as_dialog("Mark all as seen")
def mark_all_seen(dialog: DialogState, results: Sequence[Agent], failures: Sequence[Agent]) -> None:
    st.write(MARK_AS_SEEN.confirmation.text)
    chosen: list[Agent] = []
    for agents, noun in ((results, "unread result"), (failures, "failure")):
        if agents and st.checkbox(counted(len(agents), noun), True, dialog.key(noun)):
            chosen += agents
    ends = {agent.id: dialog.fleet.news_at(agent) for agent in chosen}
    dialog.confirm(
        "Mark as seen", lambda: services().actions.agents.mark_seen(ends, counted(len(ends), "agent")), not ends
    )
