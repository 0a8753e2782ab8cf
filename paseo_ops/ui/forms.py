"""A form of settings, which saves only what its person changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from paseo_ops.storage.settings import Settings
from paseo_ops.ui import acting, session
from paseo_ops.ui.text import callout


@dataclass
class Form:
    seen: Settings
    """As the form first showed them, so that what someone else saves meanwhile is not written back."""
    token: str = field(default_factory=acting.new_token)
    fields: dict[str, Any] = field(default_factory=dict)

    def text(self, name: str, label: str, help: str, placeholder: str = "") -> None:
        self.fields[name] = st.text_input(label, help=help, placeholder=placeholder, **self._common(name))

    def number(self, name: str, label: str, help: str) -> None:
        self.fields[name] = st.number_input(label, help=help, format="%g", **self._common(name))

    def toggle(self, name: str, label: str, help: str) -> None:
        self.fields[name] = st.toggle(label, help=help, **self._common(name))

    def widget(self, name: str) -> dict[str, Any]:
        """The arguments for a widget of another kind."""
        return {"key": f"{name}_{self.token}", "disabled": not session.actor().can_act}

    def _common(self, name: str) -> dict[str, Any]:
        return {"value": getattr(self.seen, name), **self.widget(name)}


@contextmanager
def settings_form(name: str) -> Iterator[Form]:
    form = session.kept(f"form:{name}", lambda: Form(session.services().settings.current))
    with st.form(name):
        yield form
        if st.form_submit_button("Save", key=f"save_{name}", type="primary", disabled=not session.actor().can_act):
            save(name, form.seen, form.fields)


def save(name: str, seen: Settings, fields: dict[str, Any]) -> None:
    outcome = acting.perform(session.services().settings_actions.change(seen, fields))
    if outcome.status == "done":
        session.forget(f"form:{name}")
        acting.toast_after_rerun(outcome)
        st.rerun()
    callout(outcome.message, "red")
