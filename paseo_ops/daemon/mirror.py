"""Local copies of the daemon's agents and workspaces, kept current by pushes and listings, and a snapshot of them."""

import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.connection import Connection, Message
from paseo_ops.daemon.errors import Unreachable
from paseo_ops.daemon.handshake import Server
from paseo_ops.daemon.wire import Json, parse_each
from paseo_ops.daemon.workspace import Workspace

T = TypeVar("T", Agent, Workspace)
PAGE_SIZE = 200  # The largest page that the daemon allows.
PAGE_TIMEOUT = 60.0
UNKNOWN_SHAPE = "The daemon's listing has a shape that this paseo-ops does not know. Upgrade paseo-ops."


@dataclass(frozen=True, eq=False)
class DaemonView:
    """A snapshot of the daemon. While it is away this keeps the last data, or its records on disk if never reached."""

    connected: bool = False
    where: str = ""
    problem: str | None = None
    """Why the daemon is not connected. None while it is, and until the first attempt ends."""
    lost_at: datetime | None = None
    server: Server | None = None
    local: bool = True
    """Whether its agents run on this host."""
    agents: Mapping[str, Agent] = field(default_factory=dict)
    """The agents that are not archived, and the few archived ones in use. An absent agent need not be deleted."""
    workspaces: Mapping[str, Workspace] = field(default_factory=dict)


class Mirror(Generic[T]):
    """A copy of one of the daemon's lists. It trusts only arrival order, since `updatedAt` can go backwards."""

    def __init__(self, connection: Connection, model: type[T], query: Json, is_newer: Callable[[T, T], bool]) -> None:
        self.items: dict[str, T] = {}
        self.complete = False
        self._connection = connection
        self._model: type[T] = model
        self._noun = model.__name__.lower()
        self._query = query
        self._is_newer: Callable[[T, T], bool] = is_newer
        self._request_id: str | None = None
        self._asked_at = 0.0
        self._entries = 0
        self._listed: set[str] = set()
        self._pushed: set[str] = set()

    def refresh(self) -> None:
        """Starts a listing. The first also subscribes, which covers all pages and lasts as long as the socket."""
        if self._request_id is None:
            self._entries, self._listed, self._pushed = 0, set(), set()
            self._ask({}, {} if self.complete else self._subscribe())

    def check(self) -> None:
        if self._request_id and time.monotonic() - self._asked_at > PAGE_TIMEOUT:
            raise Unreachable(f"The daemon did not list its {self._noun}s within {PAGE_TIMEOUT:.0f} s.")

    def take(self, message: Message) -> bool:
        """Applies a message if it concerns this list, and returns whether anything changed."""
        if message.type == f"{self._noun}_update":
            return self._take_push(message.payload)
        if not self._request_id or message.payload.get("requestId") != self._request_id:
            return False
        match message.result():
            case {"entries": list(entries), "pageInfo": {"hasMore": False}}:
                return self._take_page(entries) | self._finish()
            case {"entries": list(entries), "pageInfo": {"nextCursor": str(cursor)}}:
                self._ask({"cursor": cursor}, {})
                return self._take_page(entries)
        raise Unreachable(UNKNOWN_SHAPE)

    def _subscribe(self) -> Json:
        """Subscribes to pushes, and returns any fields that the first page's request must carry to do so."""
        return {"subscribe": {}}

    def _is_listable(self, item: T) -> bool:
        return True

    def _ask(self, page: Json, extra: Json) -> None:
        self._request_id, self._asked_at = str(uuid.uuid4()), time.monotonic()
        fields = {"requestId": self._request_id, "page": {"limit": PAGE_SIZE, **page}, "includeBackground": True}
        self._connection.send(f"fetch_{self._noun}s_request", {**fields, **self._query, **extra})

    def _take_push(self, payload: Json) -> bool:
        if payload.get("kind") == "remove":
            removed = str(payload.get("agentId") or payload.get("id"))
            self._pushed.add(removed)
            return self.items.pop(removed, None) is not None
        for item in parse_each(self._model, [payload.get(self._noun)]):
            self._pushed.add(item.id)
            return self._put(item)
        return False

    def _take_page(self, entries: list[Any]) -> bool:
        changed = False
        self._entries += len(entries)
        for item in parse_each(self._model, map(self._record, entries)):
            self._listed.add(item.id)
            # The page may have been built before a push that overtook it.
            held = self.items.get(item.id)
            if item.id not in self._pushed or (held and not self._is_newer(held, item)):
                changed |= self._put(item)
        return changed

    def _finish(self) -> bool:
        # One bad record is skipped, but skipping them all would pass for a daemon where nobody needs anything.
        if self._entries and not self._listed:
            raise Unreachable(UNKNOWN_SHAPE)
        gone = [key for key in self.items.keys() - self._listed - self._pushed if self._is_listable(self.items[key])]
        for item_id in gone:
            del self.items[item_id]
        changed = bool(gone) or not self.complete
        self._request_id, self.complete = None, True
        return changed

    def _record(self, entry: Any) -> Any:
        """An agent comes wrapped with its project; a workspace comes bare."""
        return entry.get(self._noun, entry) if isinstance(entry, dict) else entry

    def _put(self, item: T) -> bool:
        changed = self.items.get(item.id) != item
        if changed:
            self.items[item.id] = item
        return changed


class AgentMirror(Mirror[Agent]):
    """Lists only the agents that are not archived, since the daemon sorts all that match anew for each page.

    An archived one is held from a push about it, or from `adopt`, until `forget`.
    """

    def __init__(self, connection: Connection) -> None:
        # A stable order, so that no agent moves between pages.
        query = {"sort": [{"key": "created_at", "direction": "asc"}]}
        super().__init__(connection, Agent, query, lambda pushed, listed: pushed.updated_at > listed.updated_at)
        self._subscribing = str(uuid.uuid4())

    def take(self, message: Message) -> bool:
        if message.payload.get("requestId") == self._subscribing:
            message.result()
        return super().take(message)

    def adopt(self, agents: Iterable[Agent]) -> bool:
        """Adds archived agents, except those already held, whose copies here are newer."""
        new = {agent.id: agent for agent in agents if agent.archived_at and agent.id not in self.items}
        self.items |= new
        return bool(new)

    def forget(self, agent_ids: Iterable[str]) -> bool:
        held = [key for key in agent_ids if (agent := self.items.get(key)) and agent.archived_at and not agent.loaded]
        for key in held:
            del self.items[key]
        return bool(held)

    def _subscribe(self) -> Json:
        """Subscribes in a separate request: without `includeArchived`, archiving would be pushed as a deletion."""
        everyone = {"filter": {"includeArchived": True}, "includeBackground": True, "subscribe": {}}
        self._connection.send(
            "fetch_agents_request", {"requestId": self._subscribing, "page": {"limit": 1}, **everyone}
        )
        return {}

    def _is_listable(self, item: Agent) -> bool:
        return not item.archived_at


def workspace_mirror(connection: Connection) -> Mirror[Workspace]:
    # The default order is by activity, which moves entries between pages. A workspace has no time of change.
    query = {"sort": [{"key": "project_id", "direction": "asc"}]}
    return Mirror(connection, Workspace, query, lambda pushed, listed: True)
