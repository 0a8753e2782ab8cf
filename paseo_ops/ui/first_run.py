"""The guide that a page shows until there is a daemon, a preset and a todo."""

from contextlib import suppress

import streamlit as st

from paseo_ops.daemon.errors import DaemonError
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.ui import session
from paseo_ops.ui.dialogs.settings import first_preset
from paseo_ops.ui.text import aside, callout, plain
from paseo_ops.views.first_run import guide, wants_providers


def show(fleet: Fleet, link_to_todos: bool = False) -> None:
    services = session.services()
    # It is there even when empty: what follows would otherwise move, and lose what was being typed in it.
    with st.container(key="first_run"):
        if not session.actor().can_act or any(store.damage for store in services.health().files.values()):
            return
        providers = None
        if wants_providers(fleet):
            with suppress(DaemonError):
                providers = services.lookups.providers()
        if not (shown := guide(fleet, providers)):
            return
        callout(shown.step, "blue", "Next step:")
        with st.container(horizontal=True):
            for provider in shown.providers:
                if st.button(f"Use {plain(provider.name)}", key=f"first_preset:{provider.id}"):
                    first_preset(provider)
            if shown.is_a_todo and link_to_todos:
                st.page_link("pages/todos.py", label="Go to Todos", icon=":material/checklist:")
        aside(f"Found: {', '.join(shown.found) or 'nothing yet'}. Missing: {', '.join(shown.missing)}.")
