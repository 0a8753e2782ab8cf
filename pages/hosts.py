"""Hosts: this one and its peers."""

import streamlit as st

from paseo_ops.ui.board import live_board
from paseo_ops.views.pages.hosts import hosts

st.title("Hosts", anchor=False)
live_board("hosts", hosts)
