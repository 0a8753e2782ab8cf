"""What one browser tab knows: the services, who is looking, and what they have chosen on this page."""

import uuid
from collections.abc import Callable
from datetime import date, tzinfo
from typing import Any, TypeVar

import streamlit as st

from paseo_ops import clock
from paseo_ops.actions.runner import Actor
from paseo_ops.backend import Backend
from paseo_ops.views.live import browser_zone
from paseo_ops.web.site import Site

T = TypeVar("T")


def begin(site: Site, page: str) -> None:
    """Sets up the session at each full run. Such a run also closes any dialog."""
    if st.session_state.get("page") != page:
        st.session_state.update(site=site, page=page, kept={})
    st.session_state.full_runs = st.session_state.get("full_runs", 0) + 1
    if (text := st.query_params.get("q", "")) != kept("search", str):
        search_for(text)


def start_afresh(page: str) -> None:
    """Forgets what is kept and what is expanded, for the next full run, which draws this page."""
    st.session_state.page = None
    st.session_state.pop(f"expanded:{page}", None)


def expanded() -> dict[str, Any]:
    """This page's folds and the lengths of its lists. They outlast a visit to another page, for the Back button."""
    found: dict[str, Any] = st.session_state.setdefault(f"expanded:{st.session_state.page}", {})
    return found


def site() -> Site:
    found: Site = st.session_state.site
    return found


def services() -> Backend:
    return site().services


def actor() -> Actor:
    """The signed-in user. The cookie is read each time, so that the script stops once a sign-in has ended."""
    address = st.context.ip_address or "127.0.0.1"  # Streamlit gives None for loopback.
    if (found := site().access.actor(st.context.cookies, address)) is None:
        st.stop()
    return found


def kept(name: str, make: Callable[[], T]) -> T:
    """A value that lasts until the person goes to another page."""
    if name not in st.session_state.kept:
        keep(name, make())
    value: T = st.session_state.kept[name]
    return value


def keep(name: str, value: object) -> None:
    st.session_state.kept[name] = value


def forget(name: str) -> None:
    st.session_state.kept.pop(name, None)


def answer_click(**fields: object) -> None:
    """Adds to what `clicks.js` is told of the click that is being handled."""
    st.session_state.get("answer", {}).update(fields)


def set_param(name: str, value: str | None) -> None:
    if not value:
        st.query_params.pop(name, None)
    elif value != st.query_params.get(name):
        st.query_params[name] = value


def toggle_param(name: str, value: str) -> None:
    set_param(name, None if st.query_params.get(name) == value else value)


def close_opened_row() -> None:
    """Deselects the opened row when a filter changes, since a list shows that row whatever its filters say."""
    for name in ("agent", "todo"):
        set_param(name, None)


def search_for(text: str) -> None:
    """Replaces the search box, since only a new one is sure to drop what the browser holds."""
    keep("search", text)
    keep("search_key", f"search_{uuid.uuid4().hex}")


def search_box(hint: str) -> str:
    """A list's search box. The URL's `q` fills it on arrival, and then follows it.

    Bound to `q` by Streamlit, it would take back its old text when it is cleared, and carry it to other pages.
    """
    key = kept("search_key", lambda: f"search_{uuid.uuid4().hex}")
    arrived_with = kept(key, lambda: kept("search", str))
    text = st.text_input(
        "Search", arrived_with, key=key, type="search", placeholder=hint, live=True, label_visibility="collapsed"
    )
    if text != kept("search", str):
        keep("search", text)
        close_opened_row()
    set_param("q", text)
    return text


def zone() -> tzinfo:
    return browser_zone(st.context.timezone or "", st.context.timezone_offset or 0)


def today() -> date:
    return clock.now().astimezone(zone()).date()
