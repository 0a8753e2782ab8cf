"""Setting the Google sync up. Google is called only when a person presses a button for it."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from paseo_ops.errors import OpsError
from paseo_ops.fleet.snapshot import Fleet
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
STEPS = """\
1. In [Google Cloud's console](https://console.cloud.google.com/apis/library/tasks.googleapis.com), pick or create a
   project and enable the **Google Tasks API**.
2. Under **Google Auth Platform**, set the app up and **publish** it. While it is in testing, only its test users can
   sign in, and Google ends each sign-in after 7 days.
3. Create a **client** of the type **Desktop app**, and download its JSON file.
4. On this server's host, run `paseo-ops google-login FILE` with that file, and allow access in the browser.
5. Press **Show the account's lists** here, and pick one.

Tasks assigned to you from Google Docs or Chat do not sync.
"""


def set_up(fleet: Fleet) -> None:
    services, settings = session.services(), fleet.settings
    with st.expander("How to sign in to Google", expanded=not settings.google_enabled):
        st.write(STEPS)
    path = st.text_input("Credentials file", settings.google_credentials, help=CREDENTIALS_HELP, key="credentials")
    name = f"google:{path}"
    with st.container(horizontal=True):
        asked = st.button("Show the account's lists")
        if settings.google_enabled and st.button("Switch sync off"):
            acting.at_once(services.actions.settings.change(settings, {"google_enabled": False}))
    if account := _answer(name, lambda: services.google.lists(path), asked):
        _choose(fleet, path, *account)


def _choose(fleet: Fleet, path: str, account: str, lists: list[TaskList]) -> None:
    services, settings = session.services(), fleet.settings
    aside(f"Account: {account}")
    titles = distinct({each.id: each.title or each.id for each in lists})
    place = list(titles).index(settings.google_list_id) if settings.google_list_id in titles else 0
    list_id = st.selectbox("Task list", titles, place, titles.__getitem__, "task_list", filter_mode=None)
    in_use = (settings.google_enabled, settings.google_credentials, settings.google_list_id) == (True, path, list_id)
    if in_use or not list_id:
        return
    name = f"preview:{path}:{list_id}"
    if preview := _answer(name, lambda: services.google.preview(path, list_id), st.button("Preview the first sync")):
        _show(preview)
        if st.button("Start syncing this list", type="primary"):
            session.forget(name)
            acting.at_once(services.actions.settings.start_sync(path, list_id, titles[list_id]))


def _show(preview: Preview) -> None:
    for column, way, titles in zip(st.columns(2), ("To", "From"), (preview.up, preview.down), strict=True):
        with column:
            st.write(f"**{way} Google: {len(titles):,}**")
            if titles:
                scrolling("\n".join(titles[:PREVIEWED]) + ("\n…" if len(titles) > PREVIEWED else ""))
    aside(f"Staying here only, because finished earlier or switched off: {preview.staying:,}")


def _answer(name: str, call: Callable[[], T], asked: bool) -> T | None:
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
