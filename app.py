"""paseo-ops. Start it with `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from paseo_ops.ui import redraws, served, shell
from paseo_ops.ui.conversation_route import conversation_route
from paseo_ops.ui.document import page_routes
from paseo_ops.web.site import Site

redraws.keep_unsent()
site = Site(st.get_option)


def main() -> None:
    shell.show(
        site,
        [
            st.Page("pages/inbox.py", title="Inbox", default=True),
            st.Page("pages/crew.py", title="Crew"),
            st.Page("pages/agent.py", title="Agent", visibility="hidden"),
            st.Page("pages/memory.py", title="Memory"),
            st.Page("pages/todos.py", title="Todos"),
            st.Page("pages/report.py", title="Report"),
            st.Page("pages/hosts.py", title="Hosts"),
            st.Page("pages/activity.py", title="Activity"),
            st.Page("pages/settings.py", title="Settings"),
        ],
    )


# Streamlit finds this assignment by reading the file, so it cannot move into a function.
app = st.App(
    main,
    lifespan=site.lifespan,
    routes=[*site.routes, served.SCRIPTS, *page_routes(Path(__file__).with_name("pages")), conversation_route(site)],
    middleware=site.middleware,
)
