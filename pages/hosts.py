"""Hosts: this one and its peers."""

import streamlit as st

from paseo_ops.ui import session
from paseo_ops.ui.board import live_board
from paseo_ops.ui.text import verbatim
from paseo_ops.views.pages.hosts import hosts

st.title("Hosts", anchor=False)
live_board("hosts", hosts)
if not session.services().fleet().peers:
    st.subheader("Add another host", anchor=False)
    st.write("Its needs then join this Inbox. On that host, share paseo-ops with a long random token for reading:")
    verbatim("PASEO_OPS_READ_TOKEN=TOKEN paseo-ops --server.address 0.0.0.0")
    st.write("Then restart this one with its address. Commas separate several.")
    verbatim("PASEO_OPS_PEERS=http://TOKEN@HOST:8501 paseo-ops")
