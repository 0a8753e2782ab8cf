"""The API's read operations, independent of HTTP. Their field names are public: add to them, and never change one."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import TypeAdapter

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.wire import Json
from paseo_ops.fleet.cost import cost_of
from paseo_ops.fleet.deliveries import check_status, to_review
from paseo_ops.fleet.hosts import agent_page, joined_status, own_status, todo_page
from paseo_ops.fleet.progress import effective_status, todo_status
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.peers.model import Status
from paseo_ops.storage.folder import StorageError
from paseo_ops.todos import order
from paseo_ops.todos.model import Run, Todo
from paseo_ops.web.api.inputs import BadField, PageQuery, StatusQuery, TodoPageQuery, read

T = TypeVar("T")
SortKey = tuple[float, float, str]
_SORT_KEY = TypeAdapter(SortKey)


@dataclass(frozen=True)
class Reads:
    """Each method validates a raw query, and returns its document."""

    fleet: Fleet
    todos_damage: str | None
    reached_at: str = ""
    with_requests: bool = False

    def status(self, fields: Json) -> Status:
        fleet, status = self.fleet, joined_status if read(StatusQuery, fields).peers else own_status
        document = status(fleet, self._url, self.with_requests)
        if self.todos_damage:
            return document.replace(counts=document.counts.replace(todos=None))
        return document

    def agents(self, fields: Json) -> Json:
        query, fleet = read(PageQuery, fields), self.fleet
        wanted = (agent for agent in fleet.agents.values() if not agent.archived_at)
        agents, total, cursor = page(wanted, lambda agent: (0, agent.created_at.timestamp(), agent.id), query)
        return {
            "agents": [agent_document(fleet, agent, self._url) for agent in agents],
            "total": total,
            "next_cursor": cursor,
            "daemon_connected": fleet.daemon.connected,
        }

    def todos(self, fields: Json) -> Json:
        query, fleet = read(TodoPageQuery, fields), self.fleet
        if self.todos_damage:
            raise StorageError(self.todos_damage)
        wanted = (todo for todo in fleet.todos.values() if not todo.deleted_at and query.done in (None, todo.done))
        wanted = (todo for todo in wanted if not (query.unfinished and todo.done) or todo.id in to_review(fleet))
        todos, total, cursor = page(wanted, order.sort_key, query)
        documents = [todo_document(fleet, todo, self._url) for todo in todos]
        return {"todos": documents, "total": total, "next_cursor": cursor}

    @property
    def _url(self) -> str:
        return (self.fleet.settings.dashboard_url or self.reached_at).rstrip("/")


def page(items: Iterable[T], place: Callable[[T], SortKey], query: PageQuery) -> tuple[list[T], int, str | None]:
    """The page's items, how many there are in all, and the cursor of the next page."""
    ordered = sorted(items, key=place)
    try:
        after = _SORT_KEY.validate_json(urlsafe_b64decode(f"{query.cursor}==")) if query.cursor else None
    except ValueError:
        raise BadField("cursor", "It must be the next_cursor of an earlier page.") from None
    start = bisect_right(ordered, after, key=place) if after else 0
    end = start + query.limit
    last = _SORT_KEY.dump_json(place(ordered[end - 1])) if end < len(ordered) else None
    return ordered[start:end], len(ordered), urlsafe_b64encode(last).decode().rstrip("=") if last else None


def agent_document(fleet: Fleet, agent: Agent, url: str) -> Json:
    instance = fleet.instance(agent.id)
    return {
        "id": agent.id,
        "title": agent.name,
        "state": fleet.states[agent.id].value,
        "dead": fleet.is_dead(agent),
        "pending_requests": len(agent.pending_permissions),
        "provider": agent.provider,
        "model": agent.model,
        "parent_id": agent.parent_id,
        "workspace_id": agent.workspace_id,
        "workspace": fleet.workspace_label(agent.workspace_id),
        "directory": agent.cwd,
        "created_at": agent.created_at,
        "updated_at": agent.updated_at,
        "cost_usd": cost_of(fleet, agent),
        "memory_bytes": instance.figures.size if instance else None,
        "link": url + agent_page(agent.id),
    }


def todo_document(fleet: Fleet, todo: Todo, url: str) -> Json:
    return {
        "id": todo.id,
        "title": todo.title,
        "status": todo_status(fleet, todo),
        "notes": todo.notes,
        "project": todo.project or None,
        "after": todo.after,
        "due": todo.due,
        "created_at": todo.created_at,
        "completed_at": todo.completed_at,
        "subtasks": [
            {"id": each.id, "title": each.title, "parent_id": each.parent_id, "done": each.done}
            for each in todo.subtasks
        ],
        "run": _run_document(fleet, todo.run) if todo.run else None,
        "link": url + todo_page(todo.id),
    }


def _run_document(fleet: Fleet, run: Run) -> Json:
    return {
        "status": effective_status(fleet, run).status.value,
        "agent_id": run.agent_id,
        "preset": run.launch.preset_label,
        "started_at": run.started_at,
        "landing": run.landing,
        "check": check_status(fleet, run),
    }
