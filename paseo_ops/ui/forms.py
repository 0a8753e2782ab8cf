"""The forms of Settings, and setting up the Google sync, which calls Google only at the press of a button."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from paseo_ops.errors import OpsError
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Settings, title_of
from paseo_ops.todos.google.task import TaskList
from paseo_ops.ui import acting, session
from paseo_ops.ui.text import aside, callout, scrolling
from paseo_ops.words import distinct
from paseo_ops.workers.google_sync import Preview

T = TypeVar("T")
PREVIEWED = 200
CREDENTIALS_HELP = (
    "An OAuth authorized-user file with `refresh_token`, `client_id`, `client_secret` and the Tasks scope. "
    "It is only read. Left empty, it is the one from `paseo-ops google-login`, or else the one account under "
    "`~/.google_workspace_mcp/credentials/`."
)
GOOGLE_STEPS = """\
1. In [Google Cloud's console](https://console.cloud.google.com/apis/library/tasks.googleapis.com), pick or create a
   project and enable the **Google Tasks API**.
2. Under **Google Auth Platform**, set the app up and **publish** it. While it is in testing, only its test users can
   sign in, and Google ends each sign-in after 7 days.
3. Create a **client** of the type **Desktop app**, and download its JSON file.
4. On this server's host, run `paseo-ops google-login FILE` with that file, and allow access in the browser.
5. Press **Show the account's lists** here, and pick one.

Tasks assigned to you from Google Docs or Chat do not sync.
"""


@dataclass
class SettingsForm:
    """A form that saves only the fields that its user changed, and otherwise follows what others save.

    It is no `st.form`, which would keep from the server which fields someone has typed in.
    """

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


def set_up_google(fleet: Fleet) -> None:
    services, settings = session.services(), fleet.settings
    with st.expander("How to sign in to Google", expanded=not settings.google_enabled):
        st.write(GOOGLE_STEPS)
    path = st.text_input("Credentials file", settings.google_credentials, help=CREDENTIALS_HELP, key="credentials")
    name = f"google:{path}"
    with st.container(horizontal=True):
        asked = st.button("Show the account's lists")
        if settings.google_enabled and st.button("Switch sync off"):
            acting.at_once(services.actions.settings.change(settings, {"google_enabled": False}))
    if account := _ask_google(name, lambda: services.google.lists(path), asked):
        _choose_list(fleet, path, *account)


def _choose_list(fleet: Fleet, path: str, account: str, lists: list[TaskList]) -> None:
    services, settings = session.services(), fleet.settings
    aside(f"Account: {account}")
    titles = distinct({each.id: each.title or each.id for each in lists})
    place = list(titles).index(settings.google_list_id) if settings.google_list_id in titles else 0
    list_id = st.selectbox("Task list", titles, place, titles.__getitem__, "task_list", filter_mode=None)
    in_use = (settings.google_enabled, settings.google_credentials, settings.google_list_id) == (True, path, list_id)
    if in_use or not list_id:
        return
    name = f"preview:{path}:{list_id}"
    if preview := _ask_google(
        name, lambda: services.google.preview(path, list_id), st.button("Preview the first sync")
    ):
        _show_preview(preview)
        if st.button("Start syncing this list", type="primary"):
            session.forget(name)
            acting.at_once(services.actions.settings.start_sync(path, list_id, titles[list_id]))


def _show_preview(preview: Preview) -> None:
    for column, way, titles in zip(st.columns(2), ("To", "From"), (preview.up, preview.down), strict=True):
        with column:
            st.write(f"**{way} Google: {len(titles):,}**")
            if titles:
                scrolling("\n".join(titles[:PREVIEWED]) + ("\n…" if len(titles) > PREVIEWED else ""))
    aside(f"Staying here only, because finished earlier or switched off: {preview.staying:,}")


def _ask_google(name: str, call: Callable[[], T], asked: bool) -> T | None:
    """The result of the call, which is made when it is `asked` for and then kept."""
    if asked:
        session.forget(name)
        try:
            with st.spinner("Asking Google…"):
                session.keep(name, call())
        except OpsError as error:
            callout(str(error), "red")
    answer: T | None = session.kept(name, lambda: None)
    return answer
