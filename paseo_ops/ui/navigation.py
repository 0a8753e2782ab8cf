"""What a tab shows of a page: where it is, and what is selected, folded and filtered there."""

from paseo_ops.ui import session
from paseo_ops.views.sidebar import PAGES, address


def go(page: str, **query: str) -> None:
    """Answers a click with an address, which the browser turns to. No earlier fold or search may hide what is there.

    `st.switch_page` would first put the new query on the old page's address, and Back would lead to that.
    """
    session.start_afresh(page.title())
    session.answer_click(address=address(page, **query))


def open_page(title: str) -> None:
    if title in PAGES:
        go(title.lower())


def show_crew(root_id: str) -> None:
    root = session.services().fleet().agents.get(root_id)
    go("crew", workspace=(root and root.workspace_id) or "", agent=root_id)


def folded() -> frozenset[str]:
    return frozenset(session.expanded().get("folded", ()))


def toggle_fold(agent_id: str) -> None:
    session.expanded()["folded"] = folded() ^ {agent_id}


def shows_all_cards(todo_id: str | None) -> bool:
    return f"all-cards:{todo_id}" in session.expanded()


def show_all_cards(todo_id: str) -> None:
    session.expanded()[f"all-cards:{todo_id}"] = True
