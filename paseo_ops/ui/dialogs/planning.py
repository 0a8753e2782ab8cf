"""Dialogs that arrange todos: what one comes after, and its project."""

from collections.abc import Sequence

import streamlit as st

from paseo_ops.actions.runner import Action
from paseo_ops.todos.model import Todo
from paseo_ops.ui import pickers
from paseo_ops.ui.dialogs.confirm import Offer
from paseo_ops.ui.dialogs.frame import DialogState, as_dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, escape_markdown
from paseo_ops.views import todo_view
from paseo_ops.words import shortened

CANDIDATES_SHOWN = 12


@as_dialog("Comes after", "medium")
def after(dialog: DialogState, todo: Todo) -> None:
    fleet = dialog.fleet
    dialog.todo(todo)
    st.write("In the queue, it waits until these are done. In a worktree, it starts from their unmerged branch.")
    chosen: dict[str, bool] = dialog.once("chosen", lambda: dict.fromkeys(todo.after, True))
    search = st.text_input("Search", key=dialog.key("search"), type="search", live=True)
    found = [each for each in todo_view.listed(fleet, search) if each.id != todo.id and not each.deleted_at]
    nearest = sorted(found, key=lambda each: (each.done, each.project != todo.project, abs(each.order - todo.order)))
    shown = {each.id for each in nearest[:CANDIDATES_SHOWN]}
    offered = [each.id for each in found if each.id in shown]
    for other_id in (*(each for each in chosen if each not in shown), *offered):
        other = fleet.todos.get(other_id)
        state = " (deleted)" if other and other.deleted_at else " (done)" if other and other.done else ""
        label = escape_markdown(shortened(other.title, 100) + state) if other else "A todo that was deleted for good"
        if (ticked := st.checkbox(label, other_id in todo.after, dialog.key(other_id))) or other_id in chosen:
            chosen[other_id] = ticked
    if len(found) > CANDIDATES_SHOWN:
        aside(f"Search to find the other {len(found) - CANDIDATES_SHOWN:,}.")
    fields = {"after": tuple(other_id for other_id, ticked in chosen.items() if ticked)}
    dialog.confirm("Save", lambda: services().actions.todos.edit(todo, fields))


def move(dialog: DialogState, todos: Sequence[Todo]) -> Offer:
    catalog = dialog.once("catalog", pickers.catalog)
    project = pickers.project(dialog.fleet, "Project", "", dialog.key("project"), catalog)
    aside("Leave it empty for no project.")

    def actions() -> list[Action]:
        if project:
            services().lookups.check_directory(project)
        return [services().actions.todos.edit(todo, {"project": project}) for todo in todos]

    return Offer(actions)
