"""A form of settings, which saves only what its person changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from paseo_ops.storage.settings import DEFAULTS, Settings
from paseo_ops.ui import acting, session
from paseo_ops.ui.text import callout


@dataclass
class Form:
    as_shown: Settings
    """As the form first showed them, so that what someone else saves meanwhile is not written back."""
    token: str = field(default_factory=acting.new_token)
    fields: dict[str, Any] = field(default_factory=dict)

    def text(self, name: str, label: str, help: str, placeholder: str = "") -> None:
        self.fields[name] = st.text_input(label, help=help, placeholder=placeholder, **self._common(name))

    def number(self, name: str, label: str, help: str) -> None:
        kind, rules = type(getattr(DEFAULTS, name)), Settings.model_fields[name].metadata
        low, high = (kind(next(getattr(rule, end) for rule in rules if hasattr(rule, end))) for end in ("ge", "le"))
        shape: dict[str, Any] = {"format": "%g", "step": 1.0} if kind is float else {}
        self.fields[name] = st.number_input(label, low, high, help=help, **shape | self._common(name))

    def toggle(self, name: str, label: str, help: str) -> None:
        self.fields[name] = st.toggle(label, help=help, **self._common(name))

    def widget(self, name: str) -> dict[str, Any]:
        """The arguments for a widget of another kind."""
        return {"key": f"{name}_{self.token}", "disabled": not session.actor().can_act}

    def _common(self, name: str) -> dict[str, Any]:
        return {"value": getattr(self.as_shown, name), **self.widget(name)}


@contextmanager
def settings_form(name: str) -> Iterator[Form]:
    services = session.services()
    form = session.kept(f"form:{name}", lambda: Form(services.fleet().settings))
    with st.form(name):
        yield form
        if st.form_submit_button("Save", key=f"save_{name}", type="primary", disabled=not session.actor().can_act):
            outcome = acting.perform(services.actions.settings.change(form.as_shown, form.fields))
            if outcome.status == "done":
                renew(name)
                acting.toast_after_rerun(outcome)
                st.rerun()
            callout(outcome.message, "red")


def renew(name: str) -> None:
    """Makes a form show what is stored now."""
    session.forget(f"form:{name}")
