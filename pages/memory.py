"""Memory: what holds it, and what can close."""

import streamlit as st

from paseo_ops.fleet import reclaim
from paseo_ops.fleet.holdings import closable, memory_shortage
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import memory_plots, session
from paseo_ops.ui.board import board, limit
from paseo_ops.ui.dialogs.reclaim import reclaim_all
from paseo_ops.ui.live import live
from paseo_ops.ui.text import aside, callout, download
from paseo_ops.views.memory_alerts import shortage_row
from paseo_ops.views.memory_view import memory_rows, memory_tiles, sample_line
from paseo_ops.web.memory_csv import MEMORY_CSV
from paseo_ops.words import size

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
        if memory_shortage(fleet) is not None:
            board("shortage", [shortage_row(fleet)])
        board("host", tiles=memory_tiles(fleet, fleet.sample.host))
        memory_plots.of_host(fleet)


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
        aside(sample_line(fleet, sample))
    rows, more = memory_rows(fleet, limit("instances"))
    board("instances", rows, more=more, empty="No agent has a process now. One that Paseo loads will show here.")


st.title("Memory", anchor=False)
figures()
instances()
