"""Inbox: who needs a person now."""

import streamlit as st

from paseo_ops.ui import navigation, session
from paseo_ops.ui.components import limit, live_board
from paseo_ops.views.inbox import (
    GROUPS,
    InboxQuery,
    inbox_counts,
    inbox_needs,
    inbox_preface,
    inbox_results,
    inbox_to_review,
)

st.title("Inbox", anchor=False)
live_board("preface", inbox_preface)
with navigation.toolbar() as counts:
    project = navigation.pick_project("inbox")
    search = session.search_box("Search")
query = InboxQuery(navigation.pressed_tiles().intersection(GROUPS), project, search)
with counts:
    live_board("counts", inbox_counts, query)
live_board("needs", inbox_needs, query, limit("needs"))
live_board("to_review", inbox_to_review, query, limit("to_review"))
if not query.groups or "results" in query.groups:
    live_board("results", inbox_results, query, limit("results"))
