"""What surrounds every page: the sidebar, the tab's title and the banners."""

import html
from collections.abc import Sequence

import streamlit as st

from paseo_ops.ui import acting, clicks, session
from paseo_ops.ui.board import live_board
from paseo_ops.ui.components import asset, component
from paseo_ops.ui.text import aside
from paseo_ops.views.pages.shell import banners
from paseo_ops.web.site import Site

OPENERS = (
    '<div class="ops-openers"><button data-opens="palette">Go to… <kbd>Ctrl+K</kbd></button>'
    '<button data-opens="help">Keys <kbd>?</kbd></button></div>'
)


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
        clicks.show()
        component("top_bar", "board.css", "sidebar.css")(key="top_bar", data=[page.title])
    acting.show_toasts()
    page.run()


def _account(site: Site) -> None:
    if not site.access.is_local(st.context.cookies):
        actor = session.actor()
        aside(f"{actor.name} · {actor.role}")
        if st.button("Sign out", icon=":material/logout:", type="tertiary"):
            site.login.sign_out(actor, st.context.cookies)  # The feed then sends each tab to the form.
