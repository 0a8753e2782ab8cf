"""What surrounds every page: the sidebar, the tab's title and the banners."""

import html
from collections.abc import Sequence

import streamlit as st
from streamlit.navigation.page import Page

from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import acting, banners, overlays, receipts, session
from paseo_ops.ui.board import board
from paseo_ops.ui.components import asset, component
from paseo_ops.ui.live import live
from paseo_ops.ui.navigation import ICONS
from paseo_ops.ui.text import aside
from paseo_ops.views.rows import as_json
from paseo_ops.views.sidebar import PageLink, crew_rows, needs_count, sidebar
from paseo_ops.web.site import Site


def show(site: Site, pages: Sequence[Page]) -> None:
    page = st.navigation(list(pages), position="hidden")
    session.begin(site, page.title)
    st.set_page_config(page_icon=asset("icon.svg"), layout="wide", initial_sidebar_state=250)
    st.html(f"<style>{asset('page.css')}</style>")
    links = [
        PageLink(each.title, f"/{each.url_path}", ICONS[each.title], each.title == page.title)
        for each in pages
        if each.visibility == "visible"
    ]

    @live("summary")
    def navigation(fleet: Fleet) -> None:
        count = needs_count(fleet)
        st.set_page_config(page_title=f"{f'({count}) ' if count else ''}{page.title} · {fleet.host_name} · paseo-ops")
        _links(fleet, links)

    with st.sidebar:
        st.html(f'<p class="ops-host">{html.escape(site.services.config.name)}</p>')
        navigation()
        st.html(overlays.OPENERS)
        _account(site)
    with st.container(key="banners"):
        live("trouble")(banners.show)()
        receipts.show()
    with st.container(key="out_of_flow"):
        overlays.show({each.title: each.icon for each in links})
    acting.show_toasts()
    page.run()


def _links(fleet: Fleet, pages: Sequence[PageLink]) -> None:
    def toggled() -> None:
        st.session_state.crews_open = st.session_state.links.get("crews") == "open"

    shown = sidebar(fleet, pages, st.session_state.get("crews_open", False))
    component("sidebar", "board.css", "sidebar.css")(key="links", data=[as_json(shown)], on_crews_change=toggled)
    if shown.crews_open:  # Closed, it costs nothing when the fleet changes.
        crew_list()


@live("fleet")
def crew_list(fleet: Fleet) -> None:
    board("crews", crew_rows(fleet), empty="No crew is working or waiting.", narrow=True)


def _account(site: Site) -> None:
    if not site.access.is_local(st.context.cookies):
        actor = session.actor()
        aside(f"{actor.name} · {actor.role}")
        if st.button("Sign out", icon=":material/logout:", type="tertiary"):
            site.login.sign_out(actor, st.context.cookies)  # The revision route then sends each tab to the form.
