"""Crew: every agent, in its tree."""

import streamlit as st

from paseo_ops.crew.state import State
from paseo_ops.ui import navigation, session
from paseo_ops.ui.components import limit, live_board
from paseo_ops.ui.navigation import folded
from paseo_ops.views.crew import CrewQuery, crew, crew_counts

st.title("Crew", anchor=False)
with navigation.toolbar() as counts:
    workspace_id, project = navigation.pick_workspace(), navigation.pick_project("agents")
    search = session.search_box("Search")
states = frozenset(state for state in State if state in navigation.pressed_tiles())
selected = st.query_params.get("agent")
query = CrewQuery(workspace_id, states, search, folded(), selected, limit("crew"), project)
with counts:
    live_board("counts", crew_counts, query)
live_board("crew", crew, query)
navigation.watch()
