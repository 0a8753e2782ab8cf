"""Crew: every agent, in its tree."""

import streamlit as st

from paseo_ops.crew.state import State
from paseo_ops.fleet.cost import workspace_spend
from paseo_ops.fleet.projects import agents_projects
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import auto_open, filters, session
from paseo_ops.ui.board import board, limit
from paseo_ops.ui.live import live
from paseo_ops.ui.navigation import folded
from paseo_ops.ui.text import aside
from paseo_ops.views.crew_view import CrewQuery, crew_view
from paseo_ops.views.spend import spend_text


def pick_workspace(fleet: Fleet) -> str | None:
    current = st.query_params.get("workspace", "")
    labels = {current: fleet.workspace_label(current)} if current else {}
    return filters.pick("workspace", labels | fleet.workspace_labels, clears=("agent", "project"))


@live("fleet")
def trees(fleet: Fleet) -> None:
    auto_open.follow()
    with st.container(horizontal=True, key="filters"):
        workspace_id = pick_workspace(fleet)
        project = filters.pick_project(fleet, agents_projects(fleet), clears=("agent", "workspace"))
        search = session.search_box("Search titles, ids, models, directories, labels")
    states = frozenset(state for state in State if state in filters.pressed_tiles())
    query = CrewQuery(workspace_id, states, search, folded(), st.query_params.get("agent"), limit("crew"), project)
    session.services().archivist.want([query.selected])
    view = crew_view(fleet, query)
    if not fleet.daemon.connected:
        empty = "Unknown while the daemon is away."
    elif search or query.states or project:
        empty = "No agent matches. Clear the search or the project, or press a chosen state again."
    else:
        empty = "No agents here yet. Start one in Paseo, or launch a todo."
    board("crew", view.rows, tiles=view.tiles, more=view.more, empty=empty)
    if not project and (spend := spend_text(workspace_spend(fleet, workspace_id))):
        aside(f"{'This workspace, with its descendants' if workspace_id else 'All workspaces'}: {spend}")


st.title("Crew", anchor=False)
trees()
