"""Following agents' streams and reading their history."""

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
    end = request["cursor"]["seq"] - 1 if request.get("direction") == "before" else len(agent.rows)
    start = max(0, end - request.get("limit", DEFAULT_LIMIT))
    return "fetch_agent_timeline_response", {
        "agentId": agent.id,
        "agent": agent.record,
        "epoch": agent.epoch,
        "startCursor": {"epoch": agent.epoch, "seq": start + 1},
        "hasOlder": start > 0,
        "entries": agent.rows[start:end],
        "error": None,
    }
