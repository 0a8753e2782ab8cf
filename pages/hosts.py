"""Hosts: this one and its peers."""

import streamlit as st

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui.board import board
from paseo_ops.ui.live import live
from paseo_ops.ui.text import verbatim
from paseo_ops.views.hosts_view import host_rows


@live("fleet")
def hosts(fleet: Fleet) -> None:
    board("hosts", host_rows(fleet))
    if fleet.peers:
        return
    st.subheader("Add another host", anchor=False)
    st.write("Its needs then join this Inbox. On that host, share paseo-ops with a long random token for reading:")
    verbatim("PASEO_OPS_READ_TOKEN=TOKEN paseo-ops --server.address 0.0.0.0")
    st.write("Then restart this one with its address. Commas separate several.")
    verbatim("PASEO_OPS_PEERS=http://TOKEN@HOST:8501 paseo-ops")


st.title("Hosts", anchor=False)
hosts()
