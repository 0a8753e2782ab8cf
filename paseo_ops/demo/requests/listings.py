"""Listing agents and workspaces, and subscribing to their changes."""

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.session import Invalid, Reply, Session, handles

MAX_PAGE = 200


@handles("fetch_agents_request")
def list_agents(session: Session, request: Json) -> Reply:
    wanted = request.get("filter", {})
    sees_background = request.get("includeBackground") and session.capabilities.get("background_agents")

    def matches(record: Json) -> bool:
        return bool(
            (wanted.get("includeArchived") or not record["archivedAt"])
            and (sees_background or not (session.modern and record.get("background")))
            and wanted.get("labels", {}).items() <= record["labels"].items()
        )

    def forward(kind: str, payload: Json) -> Json | None:
        if kind != "agent_update":
            return None
        if payload["kind"] == "remove" or matches(payload["agent"]):
            return payload
        return {"kind": "remove", "agentId": payload["agent"]["id"]}

    page = _page([agent.record for agent in session.world.agents.values() if matches(agent.record)], request)
    if "subscribe" in request:
        page |= session.subscribe("agents", forward, request["subscribe"].get("subscriptionId"))
    return "fetch_agents_response", {**page, "entries": [{"agent": record} for record in page["entries"]]}


@handles("fetch_workspaces_request")
def list_workspaces(session: Session, request: Json) -> Reply:
    def forward(kind: str, payload: Json) -> Json | None:
        return payload if kind == "workspace_update" else None

    page = _page(list(session.world.workspaces.values()), request)
    if "subscribe" in request:
        page |= session.subscribe("workspaces", forward, request["subscribe"].get("subscriptionId"))
    return "fetch_workspaces_response", page


@handles("fetch_agent_request", failure=("fetch_agent_response", {"agent": None}))
def fetch_agent(session: Session, request: Json) -> Reply:
    missing = session.modern and request["agentId"] not in session.world.agents
    return "fetch_agent_response", {"agent": None if missing else session.agent(request).record, "error": None}


def _page(found: list[Json], request: Json) -> Json:
    page = request.get("page", {"limit": MAX_PAGE})
    if page["limit"] > MAX_PAGE:
        raise Invalid
    start = int(page.get("cursor", 0))
    end = start + page["limit"]
    more = end < len(found)
    return {"entries": found[start:end], "pageInfo": {"nextCursor": str(end) if more else None, "hasMore": more}}
