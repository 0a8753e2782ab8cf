"""Dialogs that change presets, projects and prompts."""

import streamlit as st

from paseo_ops.actions.runner import Action
from paseo_ops.actions.settings import find_project, save_project, suggested_check
from paseo_ops.storage.settings import Preset
from paseo_ops.ui import forms, pickers
from paseo_ops.ui.dialogs.frame import DialogState, as_dialog
from paseo_ops.ui.dialogs.review import read_once
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, scrolling, verbatim
from paseo_ops.words import shortened


@as_dialog("Preset", "medium")
def edit_preset(dialog: DialogState, preset: Preset | None) -> None:
    _preset_form(dialog, preset)


@as_dialog("Your first preset", "medium")
def first_preset(dialog: DialogState, provider_id: str) -> None:
    provider = dialog.catalog.provider(provider_id)
    suggested = Preset(label=shortened(provider.name, 100), provider=provider.id, mode=provider.usual_mode)
    _preset_form(dialog, dialog.once("draft", lambda: suggested))


def _preset_form(dialog: DialogState, preset: Preset | None) -> None:
    fields = pickers.preset(dialog.fleet, dialog.catalog, preset, dialog.key("preset"))
    save = pickers.if_it_exists(fields["directory"], services().actions.settings.save_preset(fields))
    dialog.confirm("Save", lambda: save, not fields["provider"])


@as_dialog("Project", "medium")
def edit_project(dialog: DialogState, directory: str) -> None:
    if not (repository := read_once(dialog, "repository", lambda: find_project(directory))):
        return
    before = dialog.fleet.settings.project(str(repository.directory))
    verbatim(str(repository.directory))
    default, suggestion = dialog.once("hints", lambda: (repository.default_base(), suggested_check(repository)))
    base = st.text_input("Base branch", before.base, key=dialog.key("base"), placeholder=f"{default} (the default)")
    check = st.text_input("Check command", before.check or suggestion, key=dialog.key("check"), placeholder="None")
    if suggestion and not before.check:
        aside("This command is suggested by the project's paseo.json. Read it before you save: it will run as you.")
    minutes = st.number_input("Time limit, in minutes", 1, 1_440, before.check_minutes, key=dialog.key("minutes"))
    aside("The check runs on each delivery, and on the result of each merge. Exit code 0 passes.")
    typed = {"base": base, "check": check, "check_minutes": minutes}
    changes = {name: value for name, value in typed.items() if value != getattr(before, name)}
    dialog.confirm("Save", lambda: save_project(services().actions.settings.store, directory, changes))


@as_dialog("Restore the default prompt", "medium")
def restore_prompt(dialog: DialogState, name: str) -> None:
    as_shown = dialog.fleet.settings
    st.write("This text is discarded:")
    scrolling(getattr(as_shown, name))

    def restore() -> Action:
        forms.renew(name)
        return services().actions.settings.change(as_shown, {name: ""})

    dialog.confirm("Restore", restore)
