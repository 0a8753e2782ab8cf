"""Dialogs that arrange todos: what one comes after, and changes to several marked ones."""

from collections.abc import Mapping, Sequence

import streamlit as st

from paseo_ops.actions.path import Action
from paseo_ops.fleet.progress import is_under_way
from paseo_ops.todos.model import Todo
from paseo_ops.ui import pickers
from paseo_ops.ui.board import board
from paseo_ops.ui.dialogs.frame import Opening, dialog
from paseo_ops.ui.dialogs.several import Offer, bulk_dialog
from paseo_ops.ui.dialogs.todos import ask_about_google
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, plain
from paseo_ops.views import todo_view
from paseo_ops.views.rows import Note, Row
from paseo_ops.words import counted, shortened

CANDIDATES_SHOWN = 12


@dialog("Comes after", "medium")
def after(opening: Opening, todo: Todo) -> None:
    fleet = opening.fleet
    opening.todo(todo)
    st.write("In the queue, it waits until these are done. In a worktree, it starts from their unmerged branch.")
    chosen: dict[str, bool] = opening.once("chosen", lambda: dict.fromkeys(todo.after, True))
    search = st.text_input("Search", key=opening.key("search"), type="search", live=True)
    found = [each for each in todo_view.listed(fleet, "All", search) if each.id != todo.id]
    nearest = sorted(found, key=lambda each: (each.done, each.project != todo.project, abs(each.order - todo.order)))
    shown = {each.id for each in nearest[:CANDIDATES_SHOWN]}
    offered = [each.id for each in found if each.id in shown]
    for other_id in (*(each for each in chosen if each not in shown), *offered):
        other = fleet.todos.get(other_id)
        state = " (deleted)" if other and other.deleted_at else " (done)" if other and other.done else ""
        label = plain(shortened(other.title, 100) + state) if other else "A todo that was deleted for good"
        if (ticked := st.checkbox(label, other_id in todo.after, opening.key(other_id))) or other_id in chosen:
            chosen[other_id] = ticked
    if len(found) > CANDIDATES_SHOWN:
        aside(f"Search to find the other {len(found) - CANDIDATES_SHOWN:,}.")
    fields = {"after": tuple(other_id for other_id, ticked in chosen.items() if ticked)}
    opening.confirm("Save", lambda: services().actions.todos.edit(todo, fields))


@bulk_dialog("Move to a project", done="Moved")
def move_marked(opening: Opening, todos: Sequence[Todo]) -> Offer:
    _list(opening, todos, {todo.id: "It is queued, and will start there." for todo in todos if todo.queued})
    catalog = opening.once("catalog", pickers.catalog)
    project = pickers.project(opening.fleet, "Project", "", opening.key("project"), catalog)
    aside("Leave it empty for no project.")

    def actions() -> list[Action]:
        if project:
            services().lookups.check_directory(project)
        return [services().actions.todos.edit(todo, {"project": project}) for todo in todos]

    return Offer(f"Move {counted(len(todos), 'todo')}", actions)


@bulk_dialog("Mark as done", done="Ticked")
def complete_marked(opening: Opening, todos: Sequence[Todo]) -> Offer:
    counts = {todo.id: len(todo.open_subtasks) for todo in todos}
    _list(opening, todos, {key: f"This ticks {counted(n, 'open subtask')} too." for key, n in counts.items() if n})
    return Offer(f"Tick {counted(len(todos), 'todo')}", lambda: [*map(services().actions.todos.complete, todos)])


@bulk_dialog("Delete todos", done="Deleted")
def delete_marked(opening: Opening, todos: Sequence[Todo]) -> Offer:
    at_work = (todo.id for todo in todos if is_under_way(opening.fleet, todo))
    _list(opening, todos, dict.fromkeys(at_work, "Its agent is working, and is not stopped by this."))
    st.write("They move to Deleted, where you can restore them.")
    keep = ask_about_google(opening, todos)
    delete = services().actions.todos.delete
    return Offer(f"Delete {counted(len(todos), 'todo')}", lambda: [delete(todo, keep) for todo in todos])


def _list(opening: Opening, todos: Sequence[Todo], warnings: Mapping[str, str]) -> None:
    notes = {todo_id: (Note(text, "orange"),) for todo_id, text in warnings.items()}
    rows = [Row(it.id, shortened(it.title), facts=(it.project,), notes=notes.get(it.id, ())) for it in todos]
    board(opening.key("todos"), rows)
