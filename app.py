"""paseo-ops. Start it with `streamlit run app.py`."""

import streamlit as st

from paseo_ops.ui import components, shell
from paseo_ops.ui.feed import Feed
from paseo_ops.web.site import Site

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
    routes=[*site.routes, components.SCRIPTS, Feed(site).route],
    middleware=site.middleware,
)
