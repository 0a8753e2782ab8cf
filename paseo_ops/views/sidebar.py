"""The sidebar as data."""

from dataclasses import dataclass
from urllib.parse import urlencode

from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.hosts import peer_inbox
from paseo_ops.fleet.inbox import inbox
from paseo_ops.fleet.memory import agent_instances
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.views.agent_rows import BADGES
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Badge, Board, Content, Row
from paseo_ops.words import counted, shortened, size

CREWS_LISTED = 30
PAGES = {
    "Inbox": "inbox",
    "Crew": "account_tree",
    "Memory": "memory",
    "Todos": "checklist",
    "Report": "summarize",
    "Hosts": "dns",
    "Activity": "history",
    "Settings": "settings",
}
"""Each title with its icon. Given to Streamlit, an icon would be fetched from Google as the tab's."""


@dataclass(frozen=True)
class PageLink:
    title: str
    path: str
    icon: str
    badge: Badge | None = None


@dataclass(frozen=True, kw_only=True)
class Sidebar(Content):
    pages: list[PageLink]
    memory: str
    """The memory summary, which is empty while no agent has a process."""
    crews: str
    """The label of the list of active crews, or empty if Settings hides it."""
    count: str
    """How many need a person, for the tab's title."""


def address(page: str, **query: str) -> str:
    """The path and query of a page, by its title in lower case. Empty parameters are left out."""
    text = urlencode({name: value for name, value in query.items() if value})
    path = "/" if page == "inbox" else f"/{page}"
    return f"{path}?{text}" if text else path


@derived
def _active_roots(fleet: Fleet) -> list[tuple[str, State]]:
    """The root of each crew with a member that is working or waiting, the waiting ones first. A lone agent is none."""
    tree = fleet.tree
    waiting = tree.with_ancestors(fleet.in_state[State.NEEDS_INPUT])
    working = tree.with_ancestors(fleet.in_state[State.WORKING]) - waiting
    return [
        (root, state)
        for members, state in ((waiting, State.NEEDS_INPUT), (working, State.WORKING))
        for root in tree.in_order(members - tree.parent.keys())
        if tree.has_children(root)
    ]


@derived
def sidebar(fleet: Fleet) -> Sidebar:
    there, held, connected = peer_inbox(fleet), agent_instances(fleet), fleet.daemon.connected
    if connected:
        count = f"{needs:,}" if (needs := len(inbox(fleet).needs) + there.count) else ""
    else:
        count = f"{there.count:,}+?" if there.count else "?"
    badges = {
        "Inbox": Badge(count, "orange", "") if count else None,
        "Hosts": Badge(f"{len(there.unknown)} unknown", "red", "") if there.unknown else None,
    }
    pages = {title: icon for title, icon in PAGES.items() if title != "Hosts" or fleet.peers}
    memory = f"{counted(len(held), 'instance')} · {size(sum(each.figures.size for each in held.values()))}"
    crews = f"{len(_active_roots(fleet)):,}" if connected else "?"
    return Sidebar(
        pages=[PageLink(title, address(title.lower()), icon, badges.get(title)) for title, icon in pages.items()],
        memory="Memory unknown" if not fleet.sample else memory if held else "",
        crews=f"Active crews: {crews}" if fleet.settings.show_active_crews else "",
        count=count,
    )


@derived
def crew_rows(fleet: Fleet) -> list[Row]:
    crews = _active_roots(fleet)
    rows = [_row(fleet, fleet.agents[root_id], state) for root_id, state in crews[:CREWS_LISTED]]
    if unlisted := len(crews) - len(rows):
        rows.append(Row("more", f"{unlisted:,} more, on Crew", select=on_page.SHOW_ACTIVE.button(fleet, None)))
    return rows


def _row(fleet: Fleet, root: Agent, state: State) -> Row:
    workspace, select = fleet.workspace_label(root.workspace_id), on_page.SHOW_CREW.button(fleet, root.id)
    return Row(root.id, shortened(root.name, 80), BADGES[state], (workspace,), select=select)


@live()
def navigation(context: Context) -> Sidebar:
    return sidebar(context.fleet)


@live()
def active_crews(context: Context) -> Board:
    return Board(crew_rows(context.fleet), empty="No crew is working or waiting.")
