"""One client's session with the simulated daemon: its subscriptions, and the reply to each request."""

from collections.abc import Callable
from pathlib import Path

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.agent import Push, SimAgent
from paseo_ops.demo.records import new_id, stamp
from paseo_ops.demo.world import World

MAX_PAGE = 200
AGENT_MEGABYTES = 4
Reply = tuple[str, Json]


class Invalid(Exception):
    """The request does not fit the schema."""


class Failed(Exception):
    pass


class Session:
    def __init__(self, world: World, send: Push, modern: bool) -> None:
        self._world = world
        self._send = send
        self._modern = modern
        self._agent_query: Json | None = None
        self._wants_workspaces = False
        self._followed: set[str] = set()
        # Each handler, and the reply that carries its failure where that is not `rpc_error`.
        self._handlers: dict[str, tuple[Callable[[Json], Reply], Reply | None]] = {
            "fetch_agents_request": (self._list_agents, None),
            "fetch_workspaces_request": (self._list_workspaces, None),
            "fetch_agent_request": (self._fetch_agent, ("fetch_agent_response", {"agent": None})),
            "project.list.request": (self._list_projects, None),
            "get_providers_snapshot_request": (self._list_providers, None),
            "open_project_request": (self._open_project, ("open_project_response", {"workspace": None})),
            "workspace.create.request": (self._create_worktree, ("workspace.create.response", {"workspace": None})),
            "create_agent_request": (self._create, ("status", {"status": "agent_create_failed"})),
            "send_agent_message_request": (self._message, ("send_agent_message_response", {"accepted": False})),
            "cancel_agent_request": (self._cancel, None),
            "agent_permission_response": (self._answer, None),
            "agent.detach.request": (self._detach, ("agent.detach.response", {"accepted": False})),
            "archive_agent_request": (self._archive, None),
            "refresh_agent_request": (self._reload, None),
            "agent.timeline.set_subscription.request": (self._follow, None),
            "fetch_agent_timeline_request": (self._timeline, ("fetch_agent_timeline_response", {"agent": None})),
        }

    def handle(self, request: Json) -> Reply:
        rpc_error = {"requestType": request["type"], "code": "handler_error"}
        handler, failure = self._handlers.get(request["type"], (None, None))
        try:
            if handler is None:
                raise Invalid
            kind, payload = handler(request)
        except (Invalid, KeyError):
            text = "Unknown request, try upgrading the daemon"
            kind, payload = "rpc_error", {**rpc_error, "error": text, "code": "unknown_schema"}
        except Failed as error:
            kind, payload = failure or ("rpc_error", rpc_error)
            payload = {**payload, "error": str(error) if failure else f"Request failed: {error}"}
        return kind, {**payload, "requestId": request["requestId"]}

    def push(self, kind: str, payload: Json) -> None:
        if kind == "agent_update" and self._agent_query is not None:
            if not self._matches(payload["agent"], self._agent_query):
                payload = {"kind": "remove", "agentId": payload["agent"]["id"]}
            self._send(kind, payload)
        elif self._wants_workspaces if kind == "workspace_update" else payload.get("agentId") in self._followed:
            self._send(kind, payload)

    def _agent(self, request: Json) -> SimAgent:
        if request["agentId"] not in self._world.agents:
            raise Failed(f"Agent not found: {request['agentId']}")
        return self._world.agents[request["agentId"]]

    def _matches(self, record: Json, query: Json) -> bool:
        wanted = query.get("filter", {})
        return bool(
            (wanted.get("includeArchived") or not record["archivedAt"])
            and (query.get("includeBackground") or not (self._modern and record.get("background")))
            and wanted.get("labels", {}).items() <= record["labels"].items()
        )

    def _list_agents(self, request: Json) -> Reply:
        if "subscribe" in request:
            self._agent_query = request
        found = [agent.record for agent in self._world.agents.values() if self._matches(agent.record, request)]
        page = _page(found, request)
        return "fetch_agents_response", {**page, "entries": [{"agent": record} for record in page["entries"]]}

    def _list_workspaces(self, request: Json) -> Reply:
        self._wants_workspaces |= "subscribe" in request
        return "fetch_workspaces_response", _page(list(self._world.workspaces.values()), request)

    def _fetch_agent(self, request: Json) -> Reply:
        missing = self._modern and request["agentId"] not in self._world.agents
        return "fetch_agent_response", {"agent": None if missing else self._agent(request).record, "error": None}

    def _list_projects(self, request: Json) -> Reply:
        keys = ("projectId", "projectDisplayName", "projectRootPath")
        projects = {each["projectId"]: {key: each[key] for key in keys} for each in self._world.workspaces.values()}
        return "project.list.response", {"projects": list(projects.values())}

    def _list_providers(self, request: Json) -> Reply:
        return "get_providers_snapshot_response", {"entries": self._world.providers, "generatedAt": stamp()}

    def _open(self, directory: str) -> Json:
        for workspace in self._world.workspaces.values():
            if workspace["workspaceDirectory"] == directory:
                return workspace
        if not Path(directory).is_dir():
            raise Failed(f"Directory not found: {directory}")
        return self._world.add_workspace(directory)

    def _open_project(self, request: Json) -> Reply:
        return "open_project_response", {"workspace": self._open(request["cwd"]), "error": None}

    def _create_worktree(self, request: Json) -> Reply:
        root, branch = self._open(request["source"]["cwd"])["projectRootPath"], request["source"]["branchName"]
        workspace = self._world.add_workspace(f"{root}-{branch.replace('/', '-')}", request.get("title"), branch, root)
        return "workspace.create.response", {"workspace": workspace, "error": None}

    def _create(self, request: Json) -> Reply:
        config = request["config"]
        if len(config.get("title", "").encode("utf-16-le")) > 400:
            raise Invalid
        name = config["provider"]
        provider = next((each for each in self._world.providers if each["provider"] == name), None)
        if provider is None:
            raise Failed(f"Provider {name} is not configured")
        modes = [mode["id"] for mode in provider["modes"]]
        if config.get("modeId", modes[0]) not in modes:
            raise Failed(
                f"Invalid mode '{config['modeId']}' for provider '{name}'. Available modes: {', '.join(modes)}"
            )
        if (workspace := self._world.workspaces.get(request["workspaceId"])) is None:
            raise Failed(f"Workspace not found: {request['workspaceId']}")
        agent = self._world.add_agent(workspace, None, None, AGENT_MEGABYTES, config, labels=request.get("labels", {}))
        return "status", {"status": "agent_created", "agentId": agent.id, "agent": agent.record}

    def _message(self, request: Json) -> Reply:
        agent, message_id = self._agent(request), request.get("messageId") or new_id()
        if not (self._modern and message_id in agent.message_ids):
            agent.message_ids.add(message_id)
            self._world.message(agent, request["text"], message_id)
        return "send_agent_message_response", {"agentId": agent.id, "accepted": True, "error": None}

    def _cancel(self, request: Json) -> Reply:
        agent = self._agent(request)
        agent.stop()
        return "cancel_agent_response", {"agentId": agent.id, "agent": agent.record, "error": None}

    def _answer(self, request: Json) -> Reply:
        if not self._agent(request).answer(request["requestId"], request["response"]):
            raise Failed(f"No pending permission request with id '{request['requestId']}'")
        return "agent_permission_resolved", {"agentId": request["agentId"], "resolution": request["response"]}

    def _detach(self, request: Json) -> Reply:
        self._world.detach(self._agent(request))
        return "agent.detach.response", {"agentId": request["agentId"], "accepted": True, "error": None}

    def _archive(self, request: Json) -> Reply:
        agent = self._agent(request)
        self._world.archive(agent)
        return "agent_archived", {"agentId": agent.id, "archivedAt": agent.record["archivedAt"]}

    def _reload(self, request: Json) -> Reply:
        agent = self._agent(request)
        agent.stop()
        agent.vanish()
        agent.forget_turns()
        agent.record["archivedAt"] = None
        agent.load(keep_attention=True)
        return "status", {"status": "agent_refreshed", "agentId": agent.id, "timelineSize": len(agent.rows)}

    def _follow(self, request: Json) -> Reply:
        self._followed = set(request["agentIds"])
        return "agent.timeline.set_subscription.response", {"agentIds": request["agentIds"]}

    def _timeline(self, request: Json) -> Reply:
        agent = self._agent(request)
        agent.load()  # Looking wakes.
        end = request["cursor"]["seq"] - 1 if request.get("direction") == "before" else len(agent.rows)
        start = max(0, end - request.get("limit", MAX_PAGE))
        return "fetch_agent_timeline_response", {
            "agentId": agent.id,
            "agent": agent.record,
            "epoch": agent.epoch,
            "startCursor": {"epoch": agent.epoch, "seq": start + 1},
            "hasOlder": start > 0,
            "entries": agent.rows[start:end],
            "error": None,
        }


def _page(found: list[Json], request: Json) -> Json:
    page = request.get("page", {"limit": MAX_PAGE})
    if page["limit"] > MAX_PAGE:
        raise Invalid
    start = int(page.get("cursor", 0))
    end = start + page["limit"]
    more = end < len(found)
    return {"entries": found[start:end], "pageInfo": {"nextCursor": str(end) if more else None, "hasMore": more}}
