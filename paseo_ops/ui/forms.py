"""A settings form. It saves only the fields that its user changed, and otherwise follows what others save.

It is no `st.form`, which would keep from the server which fields someone has typed in.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from paseo_ops.storage.settings import Settings, title_of
from paseo_ops.ui import acting, session
from paseo_ops.ui.text import aside, callout


@dataclass
class SettingsForm:
    stored: Settings
    token: str = field(default_factory=acting.new_token)
    fields: dict[str, Any] = field(default_factory=dict)
    edited: dict[str, Any] = field(default_factory=dict)
    """For each edited field, the value that the user started from."""

    @property
    def as_shown(self) -> Settings:
        return self.stored.replace(**self.edited)

    def text(self, name: str, help: str, placeholder: str = "") -> None:
        self.fields[name] = st.text_input(title_of(name), help=help, placeholder=placeholder, **self.widget(name))

    def number(self, name: str, help: str) -> None:
        # Any number, for the model to judge: the widget would round 2.5, and drop what is out of range, in silence.
        typed = st.number_input(title_of(name), step=1.0, format="%.12g", help=help, **self.widget(name, float))
        self.fields[name] = int(typed) if typed is not None and typed.is_integer() else typed

    def toggle(self, name: str, help: str) -> None:
        self.fields[name] = st.toggle(title_of(name), help=help, **self.widget(name))

    def widget(self, name: str, shown: Callable[[Any], object] = lambda value: value, part: str = "") -> dict[str, Any]:
        """The arguments for any widget. `shown` turns the setting into its value, and `part` tells several apart."""
        start = self.edited.get(name, getattr(self.stored, name))
        return {
            "key": f"{name}{part}_{self.token}_{hash(start)}",  # A widget takes a new value only under a new key.
            "value": shown(start),
            "disabled": not session.actor().can_act,
            "on_change": self.edited.setdefault,
            "args": (name, start),
        }


@contextmanager
def settings_form(name: str, stored: Settings) -> Iterator[SettingsForm]:
    form = session.kept(f"form:{name}", lambda: SettingsForm(stored))
    form.stored = stored
    with st.container(border=True):
        yield form
        _save(name, form)


def _save(name: str, form: SettingsForm) -> None:
    notice = st.empty()
    with st.container(horizontal=True, vertical_alignment="center"):
        clicked = st.button("Save", f"save_{name}", type="primary", disabled=not session.actor().can_act)
        if any(form.fields[each] != getattr(form.stored, each) for each in form.edited):
            st.button("Discard my changes", f"discard_{name}", on_click=renew, args=(name,), type="tertiary")
            aside("Not saved yet.")
    if clicked:
        outcome = acting.perform(session.services().actions.settings.change(form.as_shown, form.fields))
        if outcome.status == "done":
            renew(name)
            acting.toast_after_rerun(outcome)
            st.rerun()
        with notice:
            callout(outcome.message, "red")
    elif overtaken := [title_of(each) for each, start in form.edited.items() if getattr(form.stored, each) != start]:
        with notice:
            callout(f"Someone else has saved a change to: {', '.join(overtaken)}.", "orange")


def renew(name: str) -> None:
    """Makes a form show what is stored now."""
    session.forget(f"form:{name}")
