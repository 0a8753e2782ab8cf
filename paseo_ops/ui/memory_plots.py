"""Memory's charts on a page: the host's with its peaks, and one agent's."""

from collections.abc import Callable

import streamlit as st

from paseo_ops.fleet.holdings import holdings
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.memory.history import SPANS
from paseo_ops.ui import charts, memory_charts, session
from paseo_ops.ui.live import after_the_rest
from paseo_ops.ui.text import aside
from paseo_ops.views.memory_history import moment, peaks_table
from paseo_ops.words import size


def of_host(fleet: Fleet) -> None:
    stored, now, zone = session.services().stored, fleet.now.timestamp(), session.zone()
    has_commit = holdings(fleet).figures.commit is not None
    # Loading Plotly holds up the browser for longer than all else on the page.
    ready = after_the_rest("sample")

    def place(key: str, figure: Callable[[], charts.Figure], empty: str) -> None:
        if ready:
            _plot(key, figure(), empty)
        else:
            st.space(charts.HEIGHT)

    left, right = st.columns(2, gap="medium")
    with left:
        measure = _heading("By workspace", "Measure", ["Commit", "Resident"] if has_commit else ["Resident"])
        resident, slots = measure == "Resident", stored.colours.items
        place("now", lambda: memory_charts.by_workspace(fleet, resident, slots), "No agent holds memory now.")
    with right:
        period = _heading("History", "Period", list(SPANS))
        span = SPANS[period]
        place(
            "history",
            lambda: memory_charts.over_time(fleet, stored.history.read(span, now), span, resident, slots, zone),
            "No agent has held memory yet.",
        )
    if not has_commit:
        aside("This system has no commit figure for a process, so resident memory is shown.")
    if peaks := stored.history.peaks(span, now):
        st.html(peaks_table(fleet, peaks, period, zone))


def of_agent(fleet: Fleet, agent_id: str) -> None:
    span = SPANS[_choice("Period", list(SPANS))]
    points = session.services().stored.history.of_agent(agent_id, span, fleet.now.timestamp())
    zone = session.zone()
    _plot(
        "agent_memory",
        memory_charts.of_agent(fleet, points, span, zone),
        "It held no memory on this host in that time.",
    )
    if held := [(point.figures[agent_id][0], point.at) for point in points if point.figures]:
        highest, at = max(held)
        aside(f"Its peak was {size(highest)}, around {moment(at, zone)}.")


def _heading(title: str, label: str, options: list[str]) -> str:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(title, anchor=False)
        return _choice(label, options)


def _choice(label: str, options: list[str]) -> str:
    return st.segmented_control(label, options, default=options[0], required=True, label_visibility="collapsed")


def _plot(key: str, figure: charts.Figure, empty: str) -> None:
    if figure["data"]:
        st.plotly_chart(figure, key=key, config={"displayModeBar": False})
    else:
        aside(empty)
