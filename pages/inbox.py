"""Inbox: who needs a person now."""

import streamlit as st

from paseo_ops.fleet.elsewhere import elsewhere
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import filters, first_run, session
from paseo_ops.ui.board import board, limit
from paseo_ops.ui.dialogs.agents import mark_all_seen
from paseo_ops.ui.live import live
from paseo_ops.ui.text import callout
from paseo_ops.views import joined_inbox
from paseo_ops.views.hosts_view import unknown_hosts
from paseo_ops.views.inbox_view import EVERYTHING, GROUPS, InboxQuery, filtered_inbox, inbox_projects


def empty_text(fleet: Fleet, query: InboxQuery, calm: str) -> str:
    if not fleet.daemon.connected:
        return "Unknown while the daemon is away."
    if elsewhere(fleet).unknown:
        calm = "Nothing on the hosts that answer."
    return calm if query == EVERYTHING else "Nothing here matches the filters."


def unread_results(fleet: Fleet, query: InboxQuery) -> None:
    box, (rows, more) = filtered_inbox(fleet, query), joined_inbox.results(fleet, limit("results"), query)
    failures = [item.agent for item in box.needs if item.agent and item.kind in ("failure", "dropped", "cut_off")]
    offered = session.actor().can_act and (box.results or failures)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Unread results", anchor=False)
        if offered and st.button("Mark all as seen", icon=":material/done_all:"):
            mark_all_seen([item.agent for item in box.results if item.agent], failures)
    empty = empty_text(fleet, query, "None. An agent that finishes a turn shows here.")
    board("results", rows, more=more, empty=empty)


@live("fleet")
def items(fleet: Fleet) -> None:
    # It is there even when empty: what follows would otherwise move, and lose what was being typed in it.
    with st.container(key="preface"):
        if not (fleet.states or fleet.todos or fleet.peers):
            first_run.show(fleet, link_to_todos=True)
        if unknown := unknown_hosts(fleet):
            callout(unknown, "orange")
    with st.container(horizontal=True, key="filters"):
        project = filters.pick_project(fleet, inbox_projects(fleet))
        search = session.search_box("Search titles, models, workspaces")
    query = InboxQuery(filters.pressed_tiles().intersection(GROUPS), project, search)
    rows, more = joined_inbox.needs(fleet, limit("needs"), query)
    empty = "" if query.groups == {"results"} else empty_text(fleet, query, "Nobody needs you right now.")
    board("needs", rows, tiles=joined_inbox.tiles(fleet, query), more=more, empty=empty)
    if not query.groups or "results" in query.groups:
        unread_results(fleet, query)


st.title("Inbox", anchor=False)
items()
