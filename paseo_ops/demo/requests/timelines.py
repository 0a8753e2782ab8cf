"""Following agents' streams and reading their history."""

from bisect import bisect_left

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.session import Reply, Session, handles

DEFAULT_LIMIT = 200


@handles("agent.timeline.set_subscription.request")
def follow(session: Session, request: Json) -> Reply:
    followed = set(request["agentIds"])

    def forward(kind: str, payload: Json) -> Json | None:
        return payload if kind == "agent_stream" and payload["agentId"] in followed else None

    subscription = session.subscribe("timelines", forward)
    return "agent.timeline.set_subscription.response", {"agentIds": request["agentIds"], **subscription}


@handles("fetch_agent_timeline_request", failure=("fetch_agent_timeline_response", {"agent": None}))
def history(session: Session, request: Json) -> Reply:
    agent = session.agent(request)
    agent.load()  # Looking wakes.
    end = len(agent.rows)
    if request.get("direction") == "before" and request["cursor"]["epoch"] == agent.history.epoch:
        end = bisect_left(agent.rows, request["cursor"]["seq"], key=lambda row: row["seqStart"])
    start = max(0, end - request.get("limit", DEFAULT_LIMIT))
    return "fetch_agent_timeline_response", {
        "agentId": agent.id,
        "agent": agent.record,
        "epoch": agent.history.epoch,
        "startCursor": {"epoch": agent.history.epoch, "seq": agent.rows[start]["seqStart"] if start < end else 1},
        "hasOlder": start > 0,
        "entries": agent.rows[start:end],
        "error": None,
    }
