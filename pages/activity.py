"""Activity: who did what, and how it went."""

import streamlit as st

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.activity import ENTRIES_KEPT
from paseo_ops.ui import session
from paseo_ops.ui.board import board, limit
from paseo_ops.ui.live import live
from paseo_ops.ui.text import aside
from paseo_ops.views.activity_view import activity_row
from paseo_ops.views.rows import PAGE


@live("activity")
def log(fleet: Fleet) -> None:
    search, shown = session.search_box("Search people, actions, targets, outcomes"), limit("log")
    entries = session.services().stored.activity.search(search, shown + PAGE)
    empty = "No entry matches." if search else "Nothing yet. Every change, and every refusal, is listed here."
    zone = session.zone()
    board("log", [activity_row(*entry, zone) for entry in entries[:shown]], more=len(entries[shown:]), empty=empty)
    aside(f"The newest {ENTRIES_KEPT:,} entries are kept.")


st.title("Activity", anchor=False)
log()
