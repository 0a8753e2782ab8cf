"""Widgets that choose from the daemon's own lists. A stored choice that it no longer lists stays choosable."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import streamlit as st

from paseo_ops.actions.runner import Action, Actor
from paseo_ops.daemon.errors import DaemonError
from paseo_ops.daemon.provider import Option, Provider, asking_mode
from paseo_ops.daemon.workspace import PaseoProject
from paseo_ops.fleet.projects import known_projects
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Preset
from paseo_ops.ui.session import services
from paseo_ops.ui.text import callout, escape_markdown
from paseo_ops.words import as_directory, distinct

PROJECTS_OFFERED = 50
MODE_HELP = "What it may do without asking. Change mode, in the agent's menu, alters it later."


@dataclass(frozen=True)
class Catalog:
    providers: list[Provider] = field(default_factory=list)
    projects: list[PaseoProject] = field(default_factory=list)
    problem: str = ""

    def provider(self, provider_id: str | None) -> Provider:
        unknown = Provider.model_validate({"provider": provider_id or "", "status": "unknown"})
        return next((each for each in self.providers if each.id == provider_id), unknown)


def catalog() -> Catalog:
    try:
        with st.spinner("Asking the daemon for its providers and projects…"):
            lists = services().lookups.catalog()
    except DaemonError as error:
        return Catalog(problem=str(error))
    return Catalog(*lists) if lists else Catalog(problem="The daemon is slow to list its providers.")


def project(
    fleet: Fleet,
    label: str,
    current: str,
    key: str,
    catalog: Catalog,
    on_pick: Callable[[str], None] = lambda directory: None,
) -> str:
    """A project directory field. It is a text box, since a select box drops text that was typed and not entered."""
    listed = (each.directory for each in catalog.projects)
    known = [*filter(None, dict.fromkeys((*known_projects(fleet), *listed)))][:PROJECTS_OFFERED]
    # The field follows `current` until the person changes it.
    if key not in st.session_state or st.session_state[key] == st.session_state.get(f"{key}_offered"):
        st.session_state[key] = st.session_state[f"{key}_offered"] = current

    def picked() -> None:
        st.session_state[key] = directory = st.session_state[f"{key}_menu"]
        st.session_state[f"{key}_offered"] = None
        on_pick(directory)

    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        typed = st.text_input(label, key=key, placeholder="An absolute directory", autocomplete="off")
        if known:
            st.menu_button("Projects", known, key=f"{key}_menu", on_click=picked, format_func=escape_markdown)
    return as_directory(typed)


def if_it_exists(directory: str | None, action: Action) -> Action:
    """The action, refused if it was given a directory that is not there."""

    def run(actor: Actor) -> str:
        if directory:
            lookups.check_directory(directory)
        return action.run(actor)

    lookups = services().lookups
    return replace(action, run=run)


def choice(label: str, labels: Mapping[str, str], current: str | None, key: str, help: str | None = None) -> str | None:
    """A select box that takes no typing, since text that was not entered would show while another choice is used."""
    place = list(labels).index(current) if current and current in labels else 0
    return st.selectbox(
        label,
        labels,
        place,
        labels.__getitem__,
        key,
        help,
        placeholder="None offered",
        disabled=not labels,
        filter_mode=None,
    )


def mode(catalog: Catalog, provider_id: str | None, current: str | None, key: str) -> str | None:
    modes = catalog.provider(provider_id).modes
    return _option("Permission mode", modes, current or asking_mode(modes), key, MODE_HELP)


def preset(fleet: Fleet, catalog: Catalog, old: Preset | None, key: str) -> dict[str, str | None]:
    """Draws the widgets of a preset, and returns its fields."""
    ready = [Option(id=each.id, label=each.label) for each in catalog.providers if each.ready]
    if loading := [each.name for each in catalog.providers if each.loading]:
        callout(f"The daemon is still checking {', '.join(loading)}. Open this again in a moment.", "orange")
    elif not ready:
        cause = catalog.problem or "The daemon has no provider that is ready."
        callout(f"{cause} Close this dialog and try again.", "orange")
    left, right = st.columns(2)
    with left:
        provider_id = _option("Provider", ready, old.provider if old else None, f"{key}_provider")
    same = old if old and old.provider == provider_id else None
    models = [each for each in catalog.provider(provider_id).models if each.is_selectable]
    with right:
        model = _option("Model", models, same.model if same else None, f"{key}_model_{provider_id}")
    levels = [level for each in models if each.id == model for level in each.thinking_options]
    left, right = st.columns(2)  # A row of its own, or Tab and a phone would come to Thinking before Model.
    with left:
        kept = same.thinking if same and same.model == model else None
        thinking = _option("Thinking", levels, kept, f"{key}_thinking_{provider_id}_{model}")
    with right:
        current = same.mode if same else catalog.provider(provider_id).usual_mode
        mode_id = mode(catalog, provider_id, current, f"{key}_mode_{provider_id}")
    usual_name = "/".join(filter(None, (provider_id, model)))
    own_name = old.label if old and old.label != old.runtime else ""  # An automatic one follows the model.
    name = st.text_input("Name", own_name, key=f"{key}_name", placeholder=usual_name)
    directory = project(
        fleet, "Directory, for todos with no project (optional)", old.directory if old else "", key, catalog
    )
    fields = {"provider": provider_id or "", "model": model, "thinking": thinking, "mode": mode_id}
    fields |= {"label": name.strip() or usual_name or "Preset", "directory": directory}
    return fields | ({"id": old.id} if old else {})


def _option(
    label: str, options: Iterable[Option], current: str | None, key: str, help: str | None = None
) -> str | None:
    listed = list(options)
    labels = distinct({each.id: each.label or each.id for each in listed})
    if current:
        labels.setdefault(current, current)
    wanted = current or next((each.id for each in listed if each.is_default), None)
    return choice(label, labels, wanted, key, help)
