"""Answering an agent's request."""

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.session import Failed, Reply, Session, handles


@handles("agent_permission_response")
def answer(session: Session, request: Json) -> Reply:
    if not session.agent(request).answer(request["requestId"], request["response"]):
        raise Failed(f"No pending permission request with id '{request['requestId']}'")
    return "agent_permission_resolved", {"agentId": request["agentId"], "resolution": request["response"]}
