"""Memory: what holds it, and what can close."""

import streamlit as st

from paseo_ops.memory.history import SPANS
from paseo_ops.ui import session
from paseo_ops.ui.board import limit, live_board, live_chart
from paseo_ops.ui.text import aside
from paseo_ops.views.pages import memory


def heading(title: str, label: str, options: list[str]) -> str:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(title, anchor=False)
        return st.segmented_control(label, options, default=options[0], required=True, label_visibility="collapsed")


def charts(measures: tuple[str, ...]) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        resident = heading("By workspace", "Measure", list(measures)) == "Resident"
        live_chart("now", memory.memory_by_workspace, resident)
    with right:
        period = heading("History", "Period", list(SPANS))
        live_chart("history", memory.memory_over_time, period, resident)
    if "Commit" not in measures:
        aside("This system has no commit figure for a process, so resident memory is shown.")
    live_chart("peaks", memory.memory_peaks, period)


st.title("Memory", anchor=False)
measures = memory.measures(session.services().fleet())
live_board("alerts", memory.memory_alerts, measures)
live_board("host", memory.memory_totals)
if measures:
    charts(measures)
    live_board("instances", memory.memory_instances, limit("instances"))
