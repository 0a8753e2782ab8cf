"""Todos: the tasks, and what became of those that were handed out."""

from dataclasses import replace

import streamlit as st

from paseo_ops.fleet import progress
from paseo_ops.fleet.projects import latest_project, todos_projects
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.transfer import plugin_file
from paseo_ops.ui import acting, filters, first_run, google, navigation, pickers, session
from paseo_ops.ui.board import board, limit
from paseo_ops.ui.dialogs import launch, todos
from paseo_ops.ui.live import after_opening, live
from paseo_ops.views.queue_view import outage_rows, queue_rows
from paseo_ops.views.todo_view import TABS, TodoQuery, todo_rows, todo_tiles, unmerged_rows
from paseo_ops.words import as_directory

services = session.services()
EMPTY = {
    "Open": "Nothing is open. Add a todo above, then launch it to hand it to an agent.",
    "Done": "Nothing is done yet.",
    "All": "No todos yet. Add one above, or paste a list.",
    "Deleted": "Nothing has been deleted.",
}


def add() -> None:
    text = st.session_state.new_todos
    project = as_directory(st.session_state.new_project)
    # A project that has gone since must not stop a note being taken. A launch checks it again.
    new = None if project in todos_projects(services.fleet()) else project
    outcome = acting.perform(pickers.if_it_exists(new, services.actions.todos.add(text, project)))
    acting.toast_after_rerun(outcome)
    if outcome.status != "done":
        st.session_state.new_todos = text


def add_box(fleet: Fleet) -> None:
    left, right = st.columns([3, 2], vertical_alignment="bottom")
    left.chat_input("Add a todo, or paste a list, one per line", key="new_todos", on_submit=add)
    with right:
        usual = st.query_params.get("project") or session.kept("usual_project", lambda: latest_project(fleet))
        pickers.project(fleet, "Add to project", usual, "new_project", hint="None, or an absolute directory")


def queue(fleet: Fleet) -> None:
    rows, paused = queue_rows(fleet, limit("queue")), fleet.settings.queue_paused
    if not (rows or paused):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Queue", anchor=False)
        if session.actor().can_act and st.button("Resume the queue" if paused else "Pause the queue"):
            acting.at_once(services.actions.settings.change(fleet.settings, {"queue_paused": not paused}))
    board(
        "queue",
        [*outage_rows(fleet, session.zone()), *rows],
        more=len(progress.queue(fleet)) - len(rows),
        empty="Empty, and paused.",
    )


def unmerged(fleet: Fleet, query: TodoQuery) -> None:
    rows, more = unmerged_rows(fleet, replace(query, limit=limit("unmerged")))
    if rows:
        st.subheader("Delivered, not merged", anchor=False)
        board("unmerged", rows, more=more)


def leave_tab() -> None:
    """The selected todo, and those of a pressed tile, are listed under any tab."""
    session.set_param("todo", None)
    session.set_param("state", None)


def pick_tab() -> str:
    return st.segmented_control(
        "Show",
        TABS,
        default="Open",
        required=True,
        key="show",
        bind="query-params",
        on_change=leave_tab,
        label_visibility="collapsed",
    )


@live("fleet")
def listing(fleet: Fleet) -> None:
    can_act = session.actor().can_act
    pressed = filters.pressed_tiles()
    first_run.show(fleet)
    board("counts", tiles=todo_tiles(fleet, pressed, st.query_params.get("project")))
    with st.container():
        google.status(fleet)
        queue(fleet)
        if can_act:
            with st.container(key="add_box"):
                if after_opening("fleet"):  # Streamlit's chat input is slow to load, and the rows would wait for it.
                    add_box(fleet)
    with st.container(horizontal=True, vertical_alignment="center"):
        tab = pick_tab()
        project = filters.pick_project(fleet, todos_projects(fleet), clears=("todo",))
        search = session.search_box("Search titles, notes, subtasks")
        can_queue = can_act and fleet.daemon.connected and fleet.todos
        if can_queue and st.button("Queue several", icon=":material/playlist_add:"):
            launch.queue()
        if can_act and plugin_file(services.config.paseo_home).exists() and st.button("Import from Agent Todos"):
            todos.import_plugin()
    selected = st.query_params.get("todo")
    all_cards = navigation.shows_all_cards(selected)
    query = TodoQuery(session.today(), tab, search, selected, limit("todos"), all_cards, project, pressed)
    rows, more = todo_rows(fleet, query, services.stored.cards.of_run, services.google.status.refused)
    services.archivist.want(run.agent_id for row in rows if row.id in fleet.todos for run in fleet.todos[row.id].runs)
    empty = "Unknown until the file is restored." if services.health().files["todos"].damage else EMPTY[tab]
    board("todos", rows, more=more, empty="No todo matches." if search or project or pressed else empty)
    unmerged(fleet, query)
    acting.show_toasts()


st.title("Todos", anchor=False)
listing()
