"""Memory: what holds it, and what can close."""

import streamlit as st

from paseo_ops.memory.history import SPANS
from paseo_ops.ui import session
from paseo_ops.ui.components import limit, live_board, live_chart
from paseo_ops.ui.text import aside
from paseo_ops.views import memory
from paseo_ops.views.memory_charts import memory_by_workspace, memory_over_time, memory_peaks


def heading(title: str, label: str, options: list[str]) -> str:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(title, anchor=False)
        return st.segmented_control(label, options, default=options[0], required=True, label_visibility="collapsed")


def charts(measures: tuple[str, ...]) -> str:
    """Draws the charts, and returns the chosen period."""
    resident = heading("By workspace", "Measure", list(measures)) == "Resident"
    live_chart("now", memory_by_workspace, resident)
    period = heading("History", "Period", list(SPANS))
    live_chart("history", memory_over_time, period, resident)
    if "Commit" not in measures:
        aside("This system has no commit figure for a process, so resident memory is shown.")
    return period


measures = memory.measures(session.services().fleet())
live_board("host", memory.memory_totals, measures)
if measures:
    left, right = st.columns([5, 3], gap="large")
    with left:
        live_board("instances", memory.memory_instances, limit("instances"))
    with right:
        period = charts(measures)
    live_chart("peaks", memory_peaks, period)
