"""What surrounds every page: the sidebar, the tab's title and the banners."""

import html
from collections.abc import Sequence

import streamlit as st
from streamlit.navigation.page import Page

from paseo_ops.fleet.elsewhere import elsewhere
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.fleet.summary import summary
from paseo_ops.ui import acting, banners, overlays, receipts, session
from paseo_ops.ui.board import board
from paseo_ops.ui.components import asset
from paseo_ops.ui.live import live
from paseo_ops.ui.navigation import ICONS
from paseo_ops.ui.text import aside
from paseo_ops.views.sidebar import crew_rows, memory_line
from paseo_ops.web.site import Site


def show(site: Site, pages: Sequence[Page]) -> None:
    page = st.navigation(list(pages), position="hidden")
    session.begin(site, page.title)
    st.set_page_config(page_icon=asset("icon.svg"), layout="wide", initial_sidebar_state=250)
    st.html(f"<style>{asset('page.css')}</style>")
    listed = [each for each in pages if each.visibility == "visible"]

    @live("summary")
    def sidebar(fleet: Fleet) -> None:
        count = _count(fleet)
        st.set_page_config(page_title=f"{f'({count}) ' if count else ''}{page.title} · {fleet.host_name} · paseo-ops")
        _navigation(fleet, listed)

    with st.sidebar:
        st.html(f'<p class="ops-host">{html.escape(site.services.config.name)}</p>')
        sidebar()
        st.html(overlays.OPENERS)
        _account(site)
    with st.container(key="banners"):
        live("trouble")(banners.show)()
        receipts.show()
    with st.container(key="out_of_flow"):
        overlays.show({each.title: ICONS[each.title] for each in listed})
    acting.show_toasts()
    page.run()


def _count(fleet: Fleet) -> str:
    figures = summary(fleet)
    if figures.connected:
        return f"{figures.needs:,}" if figures.needs else ""
    return f"{count:,}+?" if (count := elsewhere(fleet).count) else "?"


def _navigation(fleet: Fleet, pages: Sequence[Page]) -> None:
    figures, count = summary(fleet), _count(fleet)
    for page in pages:
        badge = f" :orange-badge[{count}]" if count and not page.url_path else ""
        if page.title == "Hosts" and figures.unknown_hosts:
            badge = f" :red-badge[{figures.unknown_hosts} unknown]"
        st.page_link(page, label=page.title + badge, icon=f":material/{ICONS[page.title]}:", width="stretch")
    if figures.held:
        with st.container(key="memory_total"):
            st.page_link("pages/memory.py", label=memory_line(figures), width="stretch")
    else:
        aside(memory_line(figures))
    if figures.active_crews is not None:
        _active_crews(f"{figures.active_crews:,}" if figures.connected else "?")


def _active_crews(count: str) -> None:
    """Closed, the list costs nothing. An expander that tells whether it is open would close when its count changed."""
    shown = st.session_state.get("crews_shown", False)
    st.button(
        f"Active crews: {count}",
        key="active_crews",
        on_click=lambda: st.session_state.update(crews_shown=not shown),
        type="tertiary",
        icon=f":material/{'expand_more' if shown else 'chevron_right'}:",
    )
    if shown:
        crew_list()


@live("fleet")
def crew_list(fleet: Fleet) -> None:
    board("crews", crew_rows(fleet), empty="No crew is working or waiting.", narrow=True)


def _account(site: Site) -> None:
    if site.access.required:
        actor = session.actor()
        aside(f"{actor.name} · {actor.role}")
        if st.button("Sign out", icon=":material/logout:", type="tertiary"):
            site.login.sign_out(actor, st.context.cookies)  # The revision route then sends each tab to the form.
