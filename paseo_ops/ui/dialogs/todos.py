"""Dialogs that change a todo."""

from collections.abc import Sequence
from datetime import date

import streamlit as st

from paseo_ops.actions.runner import Action
from paseo_ops.todos import jira
from paseo_ops.todos.model import Subtask, Todo
from paseo_ops.ui import acting, pickers
from paseo_ops.ui.dialogs.confirm import Offer
from paseo_ops.ui.dialogs.frame import DialogState, as_dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, callout, escape_markdown
from paseo_ops.views.todos import matching_todos
from paseo_ops.words import counted, shortened

CANDIDATES_SHOWN = 12


@as_dialog("Edit todo", "medium")
def edit(dialog: DialogState, todo: Todo) -> None:
    key = dialog.key
    _say_if_queued(todo)
    title = st.text_input("Title", todo.title, key=key("title"))
    notes = st.text_area("Notes", todo.notes, height=180, key=key("notes"))
    left, right = st.columns(2)
    st.session_state.setdefault(key("due"), todo.due)  # A widget with a default of its own cannot be cleared.
    due = left.date_input("Due", None, date.min, date.max, key("due"), format="YYYY-MM-DD")
    known = dialog.fleet.settings.jira_projects
    hint = "Found in the title or notes, unless you change or clear it."
    ticket = right.text_input("Jira key", todo.jira_key(known), key=key("jira"), help=hint).strip()
    project = pickers.project(dialog.fleet, "Project", todo.project, key("project"), dialog.catalog)
    syncs = st.toggle("Sync with Google Tasks", todo.sync_to_google, key("sync"), help="Applies while sync is on.")
    fields = {"title": title, "notes": notes, "due": due, "project": project, "sync_to_google": syncs}
    if ticket != todo.jira_key(known):
        fields["jira_override"] = None if ticket == jira.detect(title, notes, projects=known) else ticket
    if todo.sync_to_google and not syncs and _tasks_in_google(dialog, [todo]):
        aside("Its task stays in Google Tasks, and no longer follows this todo.")
        if st.checkbox("Delete its task in Google Tasks", key=key("delete_task")):
            fields["keep_in_google"] = False
    moved_to = project if project != todo.project else None
    dialog.confirm("Save", lambda: pickers.if_it_exists(moved_to, services().actions.todos.edit(todo, fields)))


def _tasks_in_google(dialog: DialogState, todos: Sequence[Todo]) -> int:
    links = (todo.google.get(dialog.fleet.settings.google_list_id) for todo in todos)
    return sum(bool(link and (link.task_id or link.uploading_at)) for link in links)


def _ask_about_google(dialog: DialogState, todos: Sequence[Todo]) -> bool:
    """Asks whether the Google tasks of todos that are about to be deleted should be kept."""
    if not (count := _tasks_in_google(dialog, todos)):
        return False
    what = "its task" if len(todos) == 1 else counted(count, "task")
    callout(f"This deletes {what} in Google Tasks at the next sync, unless you tick the box.", "orange")
    kept = any(todo.keep_in_google and not todo.sync_to_google for todo in todos)
    return st.checkbox(f"Keep {what} in Google Tasks", kept, dialog.key("keep"))


@as_dialog("Add subtask")
def add_subtasks(dialog: DialogState, todo: Todo, parent_id: str | None) -> None:
    dialog.todo(todo)
    for parent in (each for each in todo.subtasks if each.id == parent_id):
        aside(f"Below: {parent.title}")
    _say_if_queued(todo)
    if todo.done:
        callout("This todo is done. A new subtask reopens it.", "orange")
    text = st.text_area("Subtasks, one per line. Indent to nest.", key=dialog.key("text"))
    dialog.confirm("Add", lambda: services().actions.todos.add_subtasks(todo, text, parent_id))


@as_dialog("Rename subtask")
def rename_subtask(dialog: DialogState, todo: Todo, subtask: Subtask) -> None:
    dialog.todo(todo)
    _say_if_queued(todo)
    title = st.text_input("Title", subtask.title, key=dialog.key("text"))
    dialog.confirm("Rename", lambda: services().actions.todos.rename_subtask(todo, subtask, title))


def delete(dialog: DialogState, todos: Sequence[Todo]) -> Offer:
    keep = _ask_about_google(dialog, todos)
    return Offer(lambda: [services().actions.todos.delete(todo, keep) for todo in todos])


@as_dialog("Import from Agent Todos")
def import_plugin(dialog: DialogState) -> None:
    st.write(
        "This brings in the plugin's todos, runs, Google links and settings, with Google sync left off. Its file is "
        "only read, and a todo that is already here is left as it is."
    )
    if not dialog.begun:
        return dialog.begin() if dialog.buttons("Import") else None
    # The report can list many records, which a toast could not hold.
    outcome = acting.perform(services().actions.todos.import_plugin(services().config.paseo_home), dialog.token)
    callout(outcome.message, "green" if outcome.status == "done" else "red")
    return dialog.done()


def _say_if_queued(todo: Todo) -> None:
    if todo.queued:
        aside("It is queued, and will start with this change.")


@as_dialog("Comes after", "medium")
def after(dialog: DialogState, todo: Todo) -> None:
    fleet = dialog.fleet
    dialog.todo(todo)
    st.write("In the queue, it waits until these are done. In a worktree, it starts from their unmerged branch.")
    chosen: dict[str, bool] = dialog.once("chosen", lambda: dict.fromkeys(todo.after, True))
    search = st.text_input("Search", key=dialog.key("search"), type="search", live=True)
    found = [each for each in matching_todos(fleet, search) if each.id != todo.id and not each.deleted_at]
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
    project = pickers.project(dialog.fleet, "Project", "", dialog.key("project"), dialog.catalog)
    aside("Leave it empty for no project.")

    def actions() -> list[Action]:
        if project:
            services().lookups.check_directory(project)
        return [services().actions.todos.edit(todo, {"project": project}) for todo in todos]

    return Offer(actions)
