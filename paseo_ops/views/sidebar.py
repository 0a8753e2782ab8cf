"""The sidebar as data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.elsewhere import elsewhere
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.fleet.summary import active_crews, summary
from paseo_ops.views.agent_rows import BADGES
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.rows import Badge, Row
from paseo_ops.words import counted, shortened

CREWS_LISTED = 30


@dataclass(frozen=True)
class PageLink:
    title: str
    path: str
    icon: str
    current: bool
    badge: Badge | None = None


@dataclass(frozen=True)
class Sidebar:
    pages: list[PageLink]
    memory: str
    crews: str
    """The label of their list, or empty if Settings hides it."""
    crews_open: bool


def needs_count(fleet: Fleet) -> str:
    figures = summary(fleet)
    if figures.connected:
        return f"{figures.needs:,}" if figures.needs else ""
    return f"{count:,}+?" if (count := elsewhere(fleet).count) else "?"


def sidebar(fleet: Fleet, pages: Sequence[PageLink], crews_open: bool) -> Sidebar:
    figures, badges = summary(fleet), {}
    if count := needs_count(fleet):
        badges["Inbox"] = Badge(count, "orange", "")
    if figures.unknown_hosts:
        badges["Hosts"] = Badge(f"{figures.unknown_hosts} unknown", "red", "")
    memory = f"{counted(figures.instances, 'instance')} · {figures.held}" if figures.held else "Memory unknown"
    crews = ""
    if figures.active_crews is not None:
        crews = f"Active crews: {f'{figures.active_crews:,}' if figures.connected else '?'}"
    links = [replace(page, badge=badges.get(page.title)) for page in pages]
    return Sidebar(links, memory, crews, crews_open and bool(crews))


@derived
def crew_rows(fleet: Fleet) -> list[Row]:
    crews = active_crews(fleet)
    rows = [_row(fleet, fleet.agents[root_id], state) for root_id, state in crews[:CREWS_LISTED]]
    if unlisted := len(crews) - len(rows):
        rows.append(Row("more", f"{unlisted:,} more, on Crew", select=on_page.SHOW_ACTIVE.button(fleet, None)))
    return rows


def _row(fleet: Fleet, root: Agent, state: State) -> Row:
    workspace, select = fleet.workspace_label(root.workspace_id), on_page.SHOW_CREW.button(fleet, root.id)
    return Row(root.id, shortened(root.name, 80), BADGES[state], (workspace,), select=select)
