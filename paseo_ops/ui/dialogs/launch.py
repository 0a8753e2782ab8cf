"""Dialogs that hand todos to agents, now or through the queue."""

from collections.abc import Sequence

import streamlit as st

from paseo_ops.actions.path import Action
from paseo_ops.errors import Refusal
from paseo_ops.fleet.holdings import memory_shortage
from paseo_ops.fleet.progress import can_launch
from paseo_ops.storage.settings import Preset
from paseo_ops.todos import prompts
from paseo_ops.todos.model import Launch, Todo
from paseo_ops.ui import acting, pickers
from paseo_ops.ui.dialogs.frame import Opening, dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, callout, plain, scrolling
from paseo_ops.validation import checked
from paseo_ops.views import todo_view
from paseo_ops.words import counted, distinct, shortened, size


@dialog("Launch", "medium")
def launch(opening: Opening, todo: Todo) -> None:
    opening.todo(todo)
    if (entries := _options(opening, [todo])) is None:
        return
    if (free := memory_shortage(services().fleet())) is not None:
        floor = size(opening.fleet.settings.memory_floor_mb << 20)
        callout(f"Only {size(free)} of memory is free, under the floor of {floor}. Queue waits for more.", "orange")
    opening.confirm("Launch", lambda: services().actions.launcher.launch(todo, _checked(entries[0][1])))


@dialog("Queue", "medium")
def queue(opening: Opening, todos: Sequence[Todo] = ()) -> None:
    """With no todos, the person picks them."""
    if todos:
        opening.todo(todos[0])
    else:
        found = (todo for todo in todo_view.listed(opening.fleet, "Open", "") if can_launch(opening.fleet, todo))
        labels = distinct({todo.id: shortened(todo.title, 80) for todo in found})
        picked = st.multiselect(
            "Todos, in the order that they start", labels, format_func=labels.__getitem__, key=opening.key("todos")
        )
        todos = [opening.fleet.todos[todo_id] for todo_id in picked]
    if (entries := _options(opening, todos)) is None:
        return

    def add() -> Action:
        return services().actions.queue.add([(todo, _checked(fields)) for todo, fields in entries])

    opening.confirm(f"Queue {counted(len(todos), 'todo')}", add, disabled=not todos)


def _options(opening: Opening, todos: Sequence[Todo]) -> list[tuple[Todo, dict[str, object]]] | None:
    """The fields of each todo's Launch. None while there is no preset to launch with."""
    key, settings = opening.key, opening.fleet.settings
    catalog = opening.once("catalog", pickers.catalog)
    if not settings.presets:
        _first_preset(opening, catalog)
        return None
    presets = {preset.id: preset for preset in settings.presets}
    left, right = st.columns(2)
    preset = presets[left.selectbox("Preset", presets, format_func=lambda id_: _label(presets[id_]), key=key("preset"))]
    with right:
        mode = pickers.mode(catalog, preset.provider, preset.mode, key(f"mode{preset.id}"))
    one = len(todos) == 1
    label = "Project directory" if one else "Project directory, for the todos that have none"
    usual = (todos[0].project if one else "") or preset.directory
    directory = pickers.project(catalog, label, usual, key("project"))
    left, right = st.columns(2)
    briefing = left.toggle("Brief first", True, key("brief"), help="It replies with its plan, and waits for you.")
    worktree = right.toggle("In a new worktree", key=key("worktree"), help="So that parallel agents do not collide.")
    extra = st.text_area("Extra instructions (optional)", height=68, key=key("extra"))

    shared = {"preset": preset, "mode": mode, "worktree": worktree, "briefing": briefing}
    entries: list[tuple[Todo, dict[str, object]]] = []
    for todo in todos:
        prompt = prompts.render("briefing_template" if briefing else "start_template", todo, settings, extra)
        where = directory if one else todo.project or directory
        with st.container() if one else st.expander(plain(f"The prompt for {shortened(todo.title, 60)}")):
            aside("The exact prompt" if one else f"In {where or 'no project yet'}")
            scrolling(prompt)
        entries.append((todo, {**shared, "directory": where, "prompt": prompt}))
    return entries


def _first_preset(opening: Opening, catalog: pickers.Catalog) -> None:
    st.write("First make a preset: what agents are started with. Settings keeps it for next time.")
    fields = pickers.preset(catalog, None, opening.key("new"))
    if st.button("Save the preset and go on", opening.key("save"), type="primary", disabled=not fields["provider"]):
        outcome = acting.perform(services().actions.settings.save_preset(fields))
        if outcome.status == "done":
            opening.fleet = services().fleet()
            st.rerun(scope="fragment")
        callout(outcome.message, "red")


def _label(preset: Preset) -> str:
    return preset.label if preset.label == preset.runtime else f"{preset.label} ({preset.runtime})"


def _checked(fields: dict[str, object]) -> Launch:
    if not fields["directory"]:
        raise Refusal("Pick a project, or type its directory.")
    return checked(Launch, fields)
