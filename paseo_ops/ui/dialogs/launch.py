"""Dialogs that hand todos to agents, now or through the queue."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import streamlit as st

from paseo_ops.actions.runner import Action
from paseo_ops.daemon.provider import FULL_ACCESS
from paseo_ops.fleet.memory import memory_shortage
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.progress import can_launch
from paseo_ops.fleet.queue import TROUBLES, awaited
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.command import GitError
from paseo_ops.storage.settings import LastOptions, Preset
from paseo_ops.todos import sequence
from paseo_ops.todos.launch_options import MODE_MAY_ASK, UNATTENDED, LaunchOptions, queued_launch
from paseo_ops.todos.model import Launch, Todo
from paseo_ops.todos.order import in_order
from paseo_ops.ui import acting, pickers
from paseo_ops.ui.components import unmark
from paseo_ops.ui.dialogs.confirm import show_left_out
from paseo_ops.ui.dialogs.frame import DialogState, as_dialog
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, callout, escape_markdown, scrolling
from paseo_ops.views.controls.control import LeftOut
from paseo_ops.words import counted, distinct, quoted, shortened, size

PROMPTS_SHOWN = 20
Entries = list[tuple[Todo, Launch]]


class _Choices(NamedTuple):
    options: LaunchOptions
    places: list[tuple[Todo, str]]
    """Each todo with its directory."""


@as_dialog("Launch", "medium")
def launch(dialog: DialogState, todo: Todo) -> None:
    dialog.todo(todo)
    if not (choices := _choose(dialog, [todo])):
        return
    if names := awaited(dialog.fleet, todo):
        callout(f"It comes after {' and '.join(names)}. Launch starts it now. In the queue it would wait.", "orange")
    if outage := outages(dialog.fleet).get(choices.options.preset.provider):
        callout(f"{outage.provider} {TROUBLES[outage.cause]}, so this may fail. A queued todo would wait.", "orange")
    if (free := memory_shortage(services().fleet())) is not None:
        floor = size(dialog.fleet.settings.memory_floor)
        callout(f"Only {size(free)} of memory is free, under the floor of {floor}. Queue waits for more.", "orange")
    start = services().actions.launcher.launch
    dialog.confirm("Launch", lambda: _action(dialog, choices, lambda entries: start(*entries[0])))


@as_dialog("Queue", "medium")
def queue(dialog: DialogState, marked: Sequence[Todo] = (), left_out: Sequence[LeftOut] = ()) -> None:
    """Queues the marked todos or, with none marked, those that the person picks."""
    todos = marked or _pick(dialog)
    if marked and len(todos) == 1:
        dialog.todo(todos[0])
    if not (choices := _choose(dialog, todos)):
        return
    hint = "Each waits until the one before it is done, and in a worktree starts from its branch."
    chained = len(todos) > 1 and st.toggle("One after another", key=dialog.key("chained"), help=hint)
    show_left_out(dialog, left_out)

    def add() -> Action:
        return _action(dialog, choices, lambda entries: services().actions.queue.add(entries, chained))

    dialog.confirm(f"Queue {counted(len(todos), 'todo')}", add, disabled=not todos, on_done=lambda _: unmark())


@as_dialog("Confirm the change", "medium")
def confirm_change(dialog: DialogState, todo: Todo) -> None:
    dialog.todo(todo)
    aside("It has changed since it was queued. It will start with this prompt")
    scrolling(queued_launch(todo, dialog.fleet.settings).prompt)
    dialog.confirm("Confirm", lambda: services().actions.queue.confirm_change(todo))


def _launchable(fleet: Fleet) -> list[Todo]:
    return in_order(todo for todo in fleet.todos.values() if can_launch(fleet, todo))


def _pick(dialog: DialogState) -> list[Todo]:
    fleet = dialog.fleet
    labels = distinct({todo.id: shortened(todo.title, 80) for todo in _launchable(fleet)})
    label, key = "Todos, in the order that they start", dialog.key("todos")
    picked = st.multiselect(
        label, labels, format_func=labels.__getitem__, key=key, placeholder="Choose todos", filter_mode=None
    )
    return [fleet.todos[todo_id] for todo_id in picked]


def _action(dialog: DialogState, choices: _Choices, make: Callable[[Entries], Action]) -> Action:
    options = choices.options
    entries = [(todo, options.launch(todo, directory, dialog.fleet.settings)) for todo, directory in choices.places]
    projects = list(dict.fromkeys(directory for _, directory in choices.places))
    for project in projects:
        services().lookups.check_directory(project, options.worktree)
    return services().actions.settings.remembering(options, projects, make(entries))


def _choose(dialog: DialogState, todos: Sequence[Todo]) -> _Choices | None:
    """Draws the launch options and returns the choices, or None while there is no preset to launch with."""
    key, settings, catalog = dialog.key, dialog.fleet.settings, dialog.catalog
    if not settings.presets:
        _first_preset(dialog, catalog)
        return None
    presets = {preset.id: preset for preset in settings.presets}
    likely = todos or [todo for todo in _launchable(dialog.fleet) if todo.project in settings.last_options]
    own = dialog.once("own", lambda: next((todo.project for todo in likely if todo.project), ""))
    # Picking a project loads its last options. Typing one does not, or they would change unseen on Launch.
    usual_for = st.session_state.setdefault(key("usual_for"), own or settings.presets[0].directory)
    last = settings.last_options.get(usual_for) or LastOptions(preset_id="")

    def picked(project: str) -> None:
        if project in settings.last_options:
            st.session_state[key("usual_for")] = project

    top = st.container()
    left, right = st.columns(2)
    with left:
        labels = distinct({preset.id: _label(preset) for preset in settings.presets})
        preset = presets[pickers.choice("Preset", labels, last.preset_id, key(f"preset{usual_for}")) or ""]
    with right:
        usual_mode = (last.mode if preset.id == last.preset_id else None) or preset.mode
        mode = pickers.mode(catalog, preset.provider, usual_mode, key(f"mode{usual_for}{preset.id}"))
    if catalog.providers and not ((provider := catalog.provider(preset.provider)).ready or provider.loading):
        callout(f"The daemon does not have {provider.name} ready, so a launch with this preset will fail.", "orange")
    one, directory = len(todos) == 1, ""
    with top:
        if one or not todos or not all(todo.project for todo in todos):
            label = "Project directory" if one else "Project directory, for the todos that have none"
            usual = (todos[0].project if one else "") or preset.directory
            directory = pickers.project(dialog.fleet, label, usual, key("project"), catalog, picked)
    left, middle, right = st.columns(3)
    unattended = right.toggle("Unattended", key=key("unattended"), help="The queue keeps it going while you are away.")
    hint, brief_key = "It replies with its plan, and waits for you.", key(f"brief{usual_for}{unattended}")
    briefing = left.toggle("Brief first", last.briefing and not unattended, brief_key, hint, disabled=unattended)
    hint = "So that parallel agents do not collide. With none, queued todos in one directory take turns."
    places = [(todo, directory if one else todo.project or directory) for todo in todos]
    directories = filter(None, {place for _, place in places} or {directory})
    outside_git = services().lookups.is_outside_git
    possible = not any(dialog.once(f"outside_git:{each}", partial(outside_git, each)) for each in directories)
    worktree = middle.toggle(
        "In a new worktree", last.worktree and possible, key(f"worktree{usual_for}{possible}"), hint
    )
    if unattended:
        callout(UNATTENDED, "blue")
        if mode not in FULL_ACCESS:
            callout(MODE_MAY_ASK, "orange")
    extra = st.text_area("Extra instructions (optional)", height=68, key=key("extra"))
    options = LaunchOptions(
        preset=preset, mode=mode, worktree=worktree, briefing=briefing, unattended=unattended, extra=extra
    )
    choices = _Choices(options, places)
    _preview(dialog, choices)
    return choices


def _preview(dialog: DialogState, choices: _Choices) -> None:
    fleet, (options, places) = dialog.fleet, choices
    one = len(places) == 1
    for todo, directory in places[:PROMPTS_SHOWN]:
        heading = f"{shortened(todo.title, 60)}, in {directory or 'no project yet'}"
        with st.container() if one else st.expander(escape_markdown(heading)):
            aside("The exact prompt")
            scrolling(options.prompt(todo, fleet.settings))
            start = partial(_start, fleet, todo, directory, options.worktree)
            aside(dialog.once(f"start:{todo.id}:{directory}:{options.worktree}", start))
    if rest := places[PROMPTS_SHOWN:]:
        aside(f"And {counted(len(rest), 'more todo')}, with prompts made in the same way.")


def _start(fleet: Fleet, todo: Todo, directory: str, worktree: bool) -> str:
    start = sequence.start_of(fleet.todos, todo, directory)
    if start.unmerged and (branch := start.unmerged.run.branch):
        work = f"{branch.name}, the unmerged branch of {quoted(start.unmerged.todo.title)}"
        return (start.hold or f"It starts from {work}.") if worktree else f"With no worktree, it will not see {work}."
    try:
        branch = services().actions.launcher.planned_branch(directory, todo)[0] if worktree else None
    except GitError as error:
        return str(error)
    if branch and branch.base:
        return f"It starts from the newest of {branch.base}, which is now {branch.started_from}."
    return ""


def _first_preset(dialog: DialogState, catalog: pickers.Catalog) -> None:
    st.write("First make a preset: what agents are started with. Settings keeps it for next time.")
    fields = pickers.preset(dialog.fleet, catalog, None, dialog.key("new"))
    if st.button("Save the preset and go on", dialog.key("save"), type="primary", disabled=not fields["provider"]):
        save = services().actions.settings.save_preset(fields)
        outcome = acting.perform(pickers.if_it_exists(fields["directory"], save))
        if outcome.status == "done":
            dialog.fleet = services().fleet()
            st.rerun(scope="fragment")
        callout(outcome.message, "red")


def _label(preset: Preset) -> str:
    return preset.label if preset.label == preset.runtime else f"{preset.label} ({preset.runtime})"
