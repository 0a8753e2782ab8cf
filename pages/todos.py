"""Todos: the tasks, and what became of those that were handed out."""

from dataclasses import replace

import streamlit as st

from paseo_ops.fleet.projects import latest_project, todos_projects
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.transfer import plugin_file
from paseo_ops.ui import acting, filters, navigation, pickers, session
from paseo_ops.ui.board import limit, live_board
from paseo_ops.ui.dialogs import todos
from paseo_ops.views.pages.settings import first_run, google_status
from paseo_ops.views.pages.todos import todo_buttons, todo_counts, todo_list, todo_queue, unmerged_todos
from paseo_ops.views.todo_view import TABS, TodoQuery
from paseo_ops.words import as_directory

services, can_act = session.services(), session.actor().can_act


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


st.title("Todos", anchor=False)
pressed = filters.pressed_tiles()
live_board("first_run", first_run, False)
live_board("counts", todo_counts, pressed, st.query_params.get("project"))
live_board("google", google_status)
live_board("queue", todo_queue, limit("queue"))
if can_act:
    add_box(services.fleet())
with st.container(horizontal=True, vertical_alignment="center"):
    tab, project = pick_tab(), filters.pick_project("todos")
    search = session.search_box("Search titles, notes, subtasks")
    live_board("list_buttons", todo_buttons)
    if can_act and plugin_file(services.config.paseo_home).exists() and st.button("Import from Agent Todos"):
        todos.import_plugin()
selected = st.query_params.get("todo")
all_cards = navigation.shows_all_cards(selected)
query = TodoQuery(session.today(), tab, search, selected, limit("todos"), all_cards, project, pressed)
live_board("todos", todo_list, query)
live_board("unmerged", unmerged_todos, replace(query, limit=limit("unmerged")))
