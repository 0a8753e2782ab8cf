"""Activity: who did what, and how it went."""

import streamlit as st

from paseo_ops.ui import session
from paseo_ops.ui.components import limit, live_board
from paseo_ops.views.activity import activity_log

st.title("Activity", anchor=False)
live_board("log", activity_log, session.search_box("Search people, actions, targets, outcomes"), limit("log"))
