"""Hosts: this one and its peers."""

import streamlit as st

from paseo_ops.ui.components import live_board
from paseo_ops.views.hosts import hosts

st.title("Hosts", anchor=False)
live_board("hosts", hosts)
