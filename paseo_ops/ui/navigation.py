"""What a tab shows of a page: where it is, and what is selected, folded and filtered there."""

import streamlit as st

from paseo_ops.ui import session

# Not on the pages themselves: Streamlit would fetch a page's icon from Google, as the tab's.
ICONS = {
    "Inbox": "inbox",
    "Crew": "account_tree",
    "Memory": "memory",
    "Todos": "checklist",
    "Report": "summarize",
    "Hosts": "dns",
    "Activity": "history",
    "Settings": "settings",
}


def go(page: str, **query: str) -> None:
    """The destination is all that counts, even on the same page: no fold or search from before may hide it."""
    session.leave()
    st.switch_page(f"pages/{page}.py", query_params={name: value for name, value in query.items() if value})


def open_page(title: str) -> None:
    if title in ICONS:
        go(title.lower())


def show_crew(root_id: str) -> None:
    root = session.services().fleet().agents.get(root_id)
    go("crew", workspace=(root and root.workspace_id) or "", agent=root_id)


def folded() -> frozenset[str]:
    return session.kept("folded", frozenset)


def toggle_fold(agent_id: str) -> None:
    session.keep("folded", folded() ^ {agent_id})


def shows_all_cards(todo_id: str | None) -> bool:
    return session.kept(f"all-cards:{todo_id}", bool)


def show_all_cards(todo_id: str) -> None:
    session.keep(f"all-cards:{todo_id}", True)
