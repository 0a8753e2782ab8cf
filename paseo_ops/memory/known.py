"""Agents and workspaces that were met here, since processes and history outlast the daemon's listing of them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from paseo_ops.storage.database import Database
from paseo_ops.storage.key_values import KeyValueStore

KEPT_AFTER_LEAVING = 2_000
"""How many departed agents, and how many departed workspaces, are remembered. The newest stay."""


@dataclass(frozen=True)
class KnownAgent:
    id: str
    name: str
    workspace_id: str
    server_id: str
    """The agent's daemon. A data folder can be pointed at another, whose listing says nothing of this agent."""
    met_at: datetime


@dataclass(frozen=True)
class KnownWorkspace:
    label: str
    met_at: datetime


K = TypeVar("K", KnownAgent, KnownWorkspace)


class KnownNames:
    def __init__(self, database: Database, on_change: Callable[[], None] = lambda: None) -> None:
        self.agents = KeyValueStore(database, "known-agent", KnownAgent, on_change)
        self.workspaces = KeyValueStore(database, "known-workspace", KnownWorkspace, on_change)

    def forget_oldest(self, needed_agents: Collection[str], needed_workspaces: Collection[str]) -> None:
        _forget_oldest(self.agents, needed_agents)
        _forget_oldest(self.workspaces, needed_workspaces)


def _forget_oldest(store: KeyValueStore[K], needed: Collection[str]) -> None:
    known = store.items
    if len(spare := known.keys() - needed) > KEPT_AFTER_LEAVING:
        store.update({}, sorted(spare, key=lambda key: known[key].met_at)[:-KEPT_AFTER_LEAVING])
