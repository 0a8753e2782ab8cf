"""What one browser tab knows: the services, who is looking, and what they have chosen on this page."""

import uuid
from collections.abc import Callable
from datetime import date, timedelta, timezone, tzinfo
from typing import TypeVar
from zoneinfo import ZoneInfo

import streamlit as st

from paseo_ops import clock
from paseo_ops.actions.path import Actor
from paseo_ops.backend import Backend
from paseo_ops.web.site import Site

T = TypeVar("T")


def begin(site: Site, page: str) -> None:
    """At each full run, which also closes any dialog."""
    if st.session_state.get("page") != page:
        st.session_state.update(site=site, page=page, kept={})
    st.session_state.dialog_open = False
    count_move()
    if (text := st.query_params.get("q", "")) != kept("search", str):
        search_for(text)


def leave() -> None:
    """What is kept ends at the next full run."""
    st.session_state.page = None


def site() -> Site:
    found: Site = st.session_state.site
    return found


def services() -> Backend:
    return site().services


def actor() -> Actor:
    """Read from the cookie each time, so that a sign-in that has ended draws and does nothing more."""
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


def count_move() -> None:
    """Tells the browser that what the person did has been drawn: lists may reorder, and watchers may ask again."""
    st.session_state.moves = st.session_state.get("moves", 0) + 1


def set_param(name: str, value: str | None) -> None:
    if not value:
        st.query_params.pop(name, None)
    elif value != st.query_params.get(name):
        st.query_params[name] = value


def toggle_param(name: str, value: str) -> None:
    set_param(name, None if st.query_params.get(name) == value else value)


def close_opened_row() -> None:
    """A list shows the row that the URL names whatever its filters say, so a new filter lets go of it."""
    for name in ("agent", "todo"):
        set_param(name, None)


def search_for(text: str) -> None:
    """Replaces the search box, since only a new one is sure to drop what the browser holds."""
    keep("search", text)
    keep("search_key", f"search_{uuid.uuid4().hex}")


def search_box(hint: str) -> str:
    """The URL's `q` fills it on arrival, and then follows it.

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
    """The browser's, with its rules for daylight saving where this host knows them."""
    try:
        return ZoneInfo(st.context.timezone or "")
    except (KeyError, ValueError, OSError):
        return timezone(-timedelta(minutes=st.context.timezone_offset or 0))


def today() -> date:
    return clock.now().astimezone(zone()).date()
