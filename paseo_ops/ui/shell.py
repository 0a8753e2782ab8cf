"""What surrounds every page: the sidebar, the tab's title, the banners, and the component that receives clicks."""

import html
from collections.abc import Sequence
from contextlib import suppress

import streamlit as st
from pydantic import BaseModel, ValidationError

from paseo_ops.ui import acting, components, session
from paseo_ops.ui.components import asset, component, live_board
from paseo_ops.ui.handlers import HANDLERS, BulkClick, Click, handle_click
from paseo_ops.ui.text import aside
from paseo_ops.views.banners import banners
from paseo_ops.views.controls.control import key_groups
from paseo_ops.web.site import Site

OPENERS = (
    '<div class="ops-openers"><button data-opens="palette">Go to… <kbd>Ctrl+K</kbd></button>'
    '<button data-opens="help">Keys <kbd>?</kbd></button></div>'
)
CLICKS_KEY = "clicks"


def show(site: Site, pages: Sequence[st.Page]) -> None:
    page = st.navigation(list(pages), position="hidden")
    session.begin(site, page.title)
    host = site.services.config.name
    title = f"{page.title} · {host} · paseo-ops"
    st.set_page_config(title, page_icon=asset("icon.svg"), layout="wide", initial_sidebar_state=250)
    st.html(f"<style>{asset('page.css')}</style>")
    with st.sidebar:
        st.html(f'<p class="ops-host">{html.escape(host)}</p>')
        component("sidebar", "board.css", "sidebar.css")(key="links", data=[page.title, title])
        st.html(OPENERS)
        _account(site)
    live_board("banners", banners)
    with st.container(key="out_of_flow"):
        _clicks()
        component("top_bar", "board.css", "sidebar.css")(key="top_bar", data=[page.title])
    acting.show_toasts()
    page.run()


def _account(site: Site) -> None:
    if not site.access.is_local(st.context.cookies):
        actor = session.actor()
        aside(f"{actor.name} · {actor.role}")
        if st.button("Sign out", icon=":material/logout:", type="tertiary"):
            site.login.sign_out(actor, st.context.cookies)  # The feed then sends each tab to the sign-in form.


class ClickMessage(BaseModel):
    """A click as the browser sends it, again and again until it is answered."""

    number: int
    full_runs: int
    """How many full runs the browser had drawn. If there has been another since, the request's URL may be outdated."""
    click: Click | BulkClick


@st.fragment
def _clicks() -> None:
    """Handles a click. It is a fragment, so that opening a dialog or making a change does not rerun the page."""
    state = st.session_state
    if (message := state.pop("click_message", None)) and _is_new(message):
        state.answer = {"number": message.number}
        handle_click(message.click)
    data = {
        "keys": key_groups((handler.control for handler in HANDLERS), session.actor().can_act),
        "full_runs": state.full_runs,
        "answer": state.get("answer"),
        "marks_used": components.marks_used(),
        "receipts": state.get("receipts", []),
    }
    component("shell", "board.css", "overlays.css")(key=CLICKS_KEY, data=[data], on_click_change=_receive)


def _receive() -> None:
    with suppress(ValidationError):
        st.session_state.click_message = ClickMessage.model_validate(st.session_state.get(CLICKS_KEY, {}).get("click"))


def _is_new(message: ClickMessage) -> bool:
    answered = st.session_state.get("answer", {}).get("number")
    return bool(message.number != answered and message.full_runs == st.session_state.full_runs)
