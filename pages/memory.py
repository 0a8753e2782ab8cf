"""Memory: what holds it, and what can close."""

import humanize
import streamlit as st

from paseo_ops.fleet import reclaim
from paseo_ops.fleet.holdings import closable, holdings
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.memory.history import SPANS
from paseo_ops.ui import charts, session
from paseo_ops.ui.board import board, limit
from paseo_ops.ui.dialogs.reclaim import reclaim_all
from paseo_ops.ui.live import live
from paseo_ops.ui.text import aside, callout, download
from paseo_ops.views.memory_view import memory_rows, memory_tiles
from paseo_ops.web.memory_csv import MEMORY_CSV
from paseo_ops.words import processes, size

services = session.services()


@live("sample")
def figures(fleet: Fleet) -> None:
    if not fleet.daemon.local:
        callout(
            "The daemon runs on another host, or with another PASEO_HOME, so this host's memory would say nothing "
            "about its agents. Run paseo-ops beside the daemon, with the same PASEO_HOME.",
            "orange",
        )
    elif not fleet.sample:
        aside("Taking the first sample…")
    else:
        board("host", tiles=memory_tiles(fleet, fleet.sample.host))
        plots(fleet)


def plots(fleet: Fleet) -> None:
    has_commit = holdings(fleet).figures.commit is not None
    left, right = st.columns(2, gap="medium")
    with left:
        measure = heading("By workspace", "Measure", ["Commit", "Resident"] if has_commit else ["Resident"])
        resident = measure == "Resident"
        plot("now", holdings(fleet).groups and charts.by_workspace(fleet, resident, services.stored.colours.items))
    with right:
        span = SPANS[heading("History", "Period", list(SPANS))]
        points = services.stored.history.read(span, fleet.now.timestamp())
        figure = charts.over_time(fleet, points, span, resident, services.stored.colours.items, session.utc_offset())
        plot("history", figure["data"] and figure)
    if not has_commit:
        aside("This system has no commit figure for a process, so resident memory is shown.")


def heading(title: str, label: str, options: list[str]) -> str:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(title, anchor=False)
        return st.segmented_control(label, options, default=options[0], required=True, label_visibility="collapsed")


def plot(key: str, figure: object) -> None:
    if figure:
        st.plotly_chart(figure, key=key, config={"displayModeBar": False})
    else:
        aside("No agent has held memory yet." if key == "history" else "No agent holds memory now.")


@live("fleet")
def instances(fleet: Fleet) -> None:
    if not (sample := fleet.sample):
        return
    agents = closable(fleet)
    with st.container(horizontal=True, vertical_alignment="center"):
        if agents and session.actor().can_act:
            label = f"Reclaim all that can close ({size(reclaim.held_by(fleet, agents))})"
            if st.button(label, key="reclaim", type="primary"):
                reclaim_all()
        st.button("Refresh", icon=":material/refresh:", on_click=services.sample_now)
        download("CSV", MEMORY_CSV)
        unread = f" · {processes(sample.unreadable)} could not be read" if sample.unreadable else ""
        manual = "" if fleet.settings.sample_seconds else " · sampling is manual"
        aside(f"Sampled {humanize.naturaldelta(fleet.now - sample.at)} ago{manual}{unread}")
    rows, more = memory_rows(fleet, limit("instances"))
    board("instances", rows, more=more, empty="No agent has a process now. One that Paseo loads will show here.")


st.title("Memory", anchor=False)
figures()
instances()
