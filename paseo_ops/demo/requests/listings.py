"""Listing agents, workspaces and timelines, and subscribing to their changes."""

from bisect import bisect_left

from paseo_ops.daemon.timeline import REPLACED
from paseo_ops.daemon.wire import Json
from paseo_ops.demo.session import Invalid, Reply, Session, handles

MAX_PAGE = 200
DEFAULT_LIMIT = 200
CAPABILITIES = {"notification": "timeline_notifications", "plugin": "plugin_timeline_items"}
"""What a client must have asked for to be sent each of these types of item."""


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


def _is_sent(session: Session, item: Json) -> bool:
    return item.get("type") not in CAPABILITIES or bool(session.capabilities.get(CAPABILITIES[item["type"]]))


@handles("agent.timeline.set_subscription.request")
def follow(session: Session, request: Json) -> Reply:
    followed = set(request["agentIds"])

    def forward(kind: str, payload: Json) -> Json | None:
        wanted = kind == REPLACED or (kind == "agent_stream" and _is_sent(session, payload["event"].get("item", {})))
        return payload if wanted and payload["agentId"] in followed else None

    subscription = session.subscribe("timelines", forward)
    return "agent.timeline.set_subscription.response", {"agentIds": request["agentIds"], **subscription}


@handles("fetch_agent_timeline_request", failure=("fetch_agent_timeline_response", {"agent": None}))
def history(session: Session, request: Json) -> Reply:
    agent = session.agent(request)
    agent.load()  # As in Paseo, reading a timeline loads a closed agent.
    rows, cursor, limit = agent.rows, request.get("cursor"), request.get("limit", DEFAULT_LIMIT)
    reset = cursor is not None and cursor["epoch"] != agent.timeline.epoch
    if cursor and not reset:
        end = bisect_left(rows, cursor["seq"], key=lambda row: row["seqStart"])
        start = max(0, end - limit)
    else:
        start, end = max(0, len(rows) - limit), len(rows)
        # A tail page goes back to the start of every tool call that was updated within it, whatever the limit.
        for index in reversed(range(start)):
            if rows[index]["seqEnd"] >= rows[start]["seqStart"]:
                start = index
    return "fetch_agent_timeline_response", {
        "agentId": agent.id,
        "agent": agent.record,
        "epoch": agent.timeline.epoch,
        "reset": reset,
        "startCursor": {"epoch": agent.timeline.epoch, "seq": rows[start]["seqStart"] if start < end else 1},
        "hasOlder": start > 0,
        "entries": [row for row in rows[start:end] if _is_sent(session, row["item"])],
        "error": None,
    }
