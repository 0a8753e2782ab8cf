"""Widgets that choose from the daemon's own lists. A stored choice that it no longer lists stays choosable."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import streamlit as st

from paseo_ops.daemon.errors import DaemonError
from paseo_ops.daemon.provider import Option, Provider
from paseo_ops.daemon.workspace import Project
from paseo_ops.storage.settings import Preset
from paseo_ops.ui.session import services
from paseo_ops.ui.text import callout
from paseo_ops.words import distinct

MODE_HELP = "What it may do without asking. It is fixed once the agent starts."


@dataclass(frozen=True)
class Catalog:
    providers: list[Provider] = field(default_factory=list)
    projects: list[Project] = field(default_factory=list)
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


def project(catalog: Catalog, label: str, current: str, key: str) -> str:
    directories = list(dict.fromkeys(filter(None, (current, *(each.directory for each in catalog.projects)))))
    # A widget with a default of its own cannot be cleared. It follows `current` until the person chooses.
    if st.session_state.get(key) == st.session_state.get(f"{key}_offered"):
        st.session_state[key] = st.session_state[f"{key}_offered"] = current or None
    hint = "Pick one, or type an absolute directory"
    picked = st.selectbox(label, directories, None, key=key, placeholder=hint, accept_new_options=True)
    return (picked or "").strip().strip("\"'")


def mode(catalog: Catalog, provider_id: str | None, current: str | None, key: str) -> str | None:
    return _option("Permission mode", catalog.provider(provider_id).modes, current, key, MODE_HELP)


def preset(catalog: Catalog, old: Preset | None, key: str) -> dict[str, object]:
    """The fields of a Preset."""
    ready = [
        Option(id=each.id, label=each.label) for each in catalog.providers if each.enabled and each.status == "ready"
    ]
    if not ready:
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
    with left:
        kept = same.thinking if same and same.model == model else None
        thinking = _option("Thinking", levels, kept, f"{key}_thinking_{provider_id}_{model}")
    with right:
        mode_id = mode(catalog, provider_id, same.mode if same else None, f"{key}_mode_{provider_id}")
    usual_name = "/".join(filter(None, (provider_id, model)))
    name = st.text_input("Name", old.label if old else "", key=f"{key}_name", placeholder=usual_name)
    directory = project(catalog, "Directory, for todos with no project (optional)", old.directory if old else "", key)
    fields = {"provider": provider_id or "", "model": model, "thinking": thinking, "mode": mode_id}
    return {
        "label": name or usual_name or "Preset",
        "directory": directory,
        **fields,
        **({"id": old.id} if old else {}),
    }


def _option(
    label: str, options: Iterable[Option], current: str | None, key: str, help: str | None = None
) -> str | None:
    listed = list(options)
    labels = distinct({each.id: each.label or each.id for each in listed})
    if current:
        labels.setdefault(current, current)
    wanted = current or next((each.id for each in listed if each.is_default), None)
    place = list(labels).index(wanted) if wanted else 0
    return st.selectbox(
        label, labels, place, labels.__getitem__, key, help, placeholder="None offered", disabled=not labels
    )
