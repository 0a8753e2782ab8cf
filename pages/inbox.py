"""Inbox: who needs a person now."""

import streamlit as st

from paseo_ops.fleet.inbox import Item, inbox
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import details, navigation, session
from paseo_ops.ui.board import board, limit
from paseo_ops.ui.dialogs.agents import mark_all_seen
from paseo_ops.ui.live import live
from paseo_ops.views.inbox_view import inbox_tiles, need_rows, result_rows
from paseo_ops.views.rows import Row


def with_selected(fleet: Fleet, items: list[Item], rows: list[Row]) -> list[Row]:
    selected = navigation.selected_item()
    return [
        details.opened(fleet, row, item.agent) if item.id == selected and item.agent else row
        for item, row in zip(items, rows, strict=False)
    ]


@live("fleet")
def items(fleet: Fleet) -> None:
    box, can_act = inbox(fleet), session.actor().can_act
    needs, results = need_rows(fleet, limit("needs")), result_rows(fleet, limit("results"))
    calm = "Nobody needs you right now." if fleet.daemon.connected else "Unknown while the daemon is away."
    board(
        "needs",
        with_selected(fleet, box.needs, needs),
        tiles=inbox_tiles(fleet),
        more=len(box.needs) - len(needs),
        empty=calm,
    )

    failures = [item.agent for item in box.needs if item.agent and item.kind in ("failure", "dropped")]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Unread results", anchor=False)
        if can_act and (box.results or failures) and st.button("Mark all as seen", icon=":material/done_all:"):
            mark_all_seen([item.agent for item in box.results if item.agent], failures)
    none = "None. An agent that finishes a turn shows here." if fleet.daemon.connected else calm
    board("results", with_selected(fleet, box.results, results), more=len(box.results) - len(results), empty=none)


st.title("Inbox", anchor=False)
items()
