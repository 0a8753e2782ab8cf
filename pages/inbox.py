"""Inbox: who needs a person now."""

import streamlit as st

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import filters, session
from paseo_ops.ui.board import board, limit
from paseo_ops.ui.dialogs.agents import mark_all_seen
from paseo_ops.ui.live import live
from paseo_ops.views.inbox_view import (
    EVERYTHING,
    GROUPS,
    InboxQuery,
    filtered_inbox,
    inbox_projects,
    inbox_tiles,
    need_rows,
    result_rows,
)


def empty_text(fleet: Fleet, query: InboxQuery, calm: str) -> str:
    if not fleet.daemon.connected:
        return "Unknown while the daemon is away."
    return calm if query == EVERYTHING else "Nothing here matches the filters."


def unread_results(fleet: Fleet, query: InboxQuery) -> None:
    box, rows = filtered_inbox(fleet, query), result_rows(fleet, limit("results"), query)
    failures = [item.agent for item in box.needs if item.agent and item.kind in ("failure", "dropped", "cut_off")]
    offered = session.actor().can_act and (box.results or failures)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Unread results", anchor=False)
        if offered and st.button("Mark all as seen", icon=":material/done_all:"):
            mark_all_seen([item.agent for item in box.results if item.agent], failures)
    empty = empty_text(fleet, query, "None. An agent that finishes a turn shows here.")
    board("results", rows, more=len(box.results) - len(rows), empty=empty)


@live("fleet")
def items(fleet: Fleet) -> None:
    with st.container(horizontal=True, key="filters"):
        project = filters.pick_project(fleet, inbox_projects(fleet))
        search = session.search_box("Search titles, models, workspaces")
    query = InboxQuery(filters.pressed_tiles().intersection(GROUPS), project, search)
    box, rows = filtered_inbox(fleet, query), need_rows(fleet, limit("needs"), query)
    empty = "" if query.groups == {"results"} else empty_text(fleet, query, "Nobody needs you right now.")
    board("needs", rows, tiles=inbox_tiles(fleet, query), more=len(box.needs) - len(rows), empty=empty)
    if not query.groups or "results" in query.groups:
        unread_results(fleet, query)


st.title("Inbox", anchor=False)
items()
