"""Following agents' streams and reading their history."""

from bisect import bisect_left

from paseo_ops.daemon.timeline import REPLACED
from paseo_ops.daemon.wire import Json
from paseo_ops.demo.session import Reply, Session, handles

DEFAULT_LIMIT = 200
CAPABILITIES = {"notification": "timeline_notifications", "plugin": "plugin_timeline_items"}
"""What a client must have asked for to be sent each of these types of item."""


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
    agent.load()  # Looking wakes.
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
