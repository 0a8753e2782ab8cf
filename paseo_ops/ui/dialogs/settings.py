"""Dialogs that change presets, projects and prompts."""

import streamlit as st

from paseo_ops.actions.path import Action
from paseo_ops.actions.projects import find_project, save_project, suggested_check
from paseo_ops.storage.settings import Preset
from paseo_ops.ui import forms, pickers
from paseo_ops.ui.dialogs.frame import Opening, dialog
from paseo_ops.ui.dialogs.review import read_once
from paseo_ops.ui.session import services
from paseo_ops.ui.text import aside, scrolling, verbatim
from paseo_ops.words import shortened


@dialog("Preset", "medium")
def edit_preset(opening: Opening, preset: Preset | None) -> None:
    _preset_form(opening, preset)


@dialog("Your first preset", "medium")
def first_preset(opening: Opening, provider_id: str) -> None:
    provider = opening.once("catalog", pickers.catalog).provider(provider_id)
    draft = Preset(label=shortened(provider.name, 100), provider=provider.id, mode=provider.usual_mode)
    _preset_form(opening, opening.once("draft", lambda: draft))


def _preset_form(opening: Opening, preset: Preset | None) -> None:
    fields = pickers.preset(opening.fleet, opening.once("catalog", pickers.catalog), preset, opening.key("preset"))
    save = pickers.if_it_exists(fields["directory"], services().actions.settings.save_preset(fields))
    opening.confirm("Save", lambda: save, not fields["provider"])


@dialog("Project", "medium")
def edit_project(opening: Opening, directory: str) -> None:
    if not (repository := read_once(opening, "repository", lambda: find_project(directory))):
        return
    before = opening.fleet.settings.project(str(repository.directory))
    verbatim(str(repository.directory))
    default, suggestion = opening.once("hints", lambda: (repository.default_base(), suggested_check(repository)))
    base = st.text_input("Base branch", before.base, key=opening.key("base"), placeholder=f"{default} (the default)")
    check = st.text_input("Check command", before.check or suggestion, key=opening.key("check"), placeholder="None")
    if suggestion and not before.check:
        aside("This command is suggested by the project's paseo.json. Read it before you save: it will run as you.")
    minutes = st.number_input("Time limit, in minutes", 1, 1_440, before.check_minutes, key=opening.key("minutes"))
    aside("The check runs on each delivery, and on the result of each merge. Exit code 0 passes.")
    typed = {"base": base, "check": check, "check_minutes": minutes}
    changes = {name: value for name, value in typed.items() if value != getattr(before, name)}
    opening.confirm("Save", lambda: save_project(services().actions.settings.store, directory, changes))


@dialog("Restore the default prompt", "medium")
def restore_prompt(opening: Opening, name: str) -> None:
    as_shown = opening.fleet.settings
    st.write("This text is discarded:")
    scrolling(getattr(as_shown, name))

    def restore() -> Action:
        forms.renew(name)
        return services().actions.settings.change(as_shown, {name: ""})

    opening.confirm("Restore", restore)
