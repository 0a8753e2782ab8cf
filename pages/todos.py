"""Todos: the tasks, and what became of those that were handed out."""

import streamlit as st

from paseo_ops.fleet.projects import latest_project, project_at, project_names, todos_projects
from paseo_ops.todos.transfer import plugin_file
from paseo_ops.ui import acting, navigation, pickers, session
from paseo_ops.ui.components import limit, live_board
from paseo_ops.ui.dialogs import todos
from paseo_ops.views.settings import first_run, google_status
from paseo_ops.views.todos import GROUPS, TodoQuery, todo_counts, todo_list

services = session.services()


def add(project: str) -> None:
    text, fleet = st.session_state.new_todos, services.fleet()
    # A project that has gone since must not stop a note being taken. A launch checks it again.
    new = None if project_at(fleet, project) in todos_projects(fleet) else project
    outcome = acting.perform(pickers.if_it_exists(new, services.actions.todos.add(text, project)))
    acting.toast_after_rerun(outcome)
    if outcome.status != "done":
        st.session_state.new_todos = text


def add_box() -> None:
    """The box that adds todos, to the project that the list is filtered by, or else to the newest todo's."""
    fleet = services.fleet()
    project = st.query_params.get("project") or latest_project(fleet)
    where = f" to {project_names(fleet, [project])[project]}" if project else ""
    st.chat_input(f"Add a todo{where}, or paste a list", key="new_todos", on_submit=add, args=(project,))
    if plugin_file(services.config.paseo_home).exists() and st.button("Import from Agent Todos"):
        todos.import_plugin()


with st.container(horizontal=True, vertical_alignment="center", key="title_bar"):
    st.title("Todos", anchor=False, width="content")
    if session.actor().can_act:
        add_box()
live_board("first_run", first_run, False)
live_board("google", google_status)
with navigation.toolbar() as counts:
    project, search = navigation.pick_project("todos"), session.search_box("Search")
groups, selected = navigation.pressed_tiles().intersection(GROUPS), st.query_params.get("todo")
all_cards = navigation.shows_all_cards(selected)
query = TodoQuery(session.today(), groups, search, selected, limit("todos"), all_cards, project)
with counts:
    live_board("counts", todo_counts, query)
live_board("todos", todo_list, query)
