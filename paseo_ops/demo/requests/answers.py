"""Answering an agent's request."""

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.agent import SimAgent
from paseo_ops.demo.records import stamp
from paseo_ops.demo.session import Failed, Reply, Session, handles
from paseo_ops.demo.world import World


@handles("agent_permission_response")
def answer(session: Session, request: Json) -> Reply | None:
    """On a legacy socket nothing replies to it: there is only the broadcast."""
    resolved = resolve(session.world, session.agent(request), request["requestId"], request["response"])
    return ("agent_permission_resolved", resolved) if session.owned else None


def resolve(world: World, agent: SimAgent, request_id: str, response: Json) -> Json:
    """An answer from any client."""
    for request in agent.record["pendingPermissions"]:
        if request["id"] == request_id and response["behavior"] == "allow":
            _check_form(request, response)
    if not agent.answer(request_id, response):
        raise Failed(f"No pending permission request with id '{request_id}'")
    resolved = {"agentId": agent.id, "requestId": request_id, "resolution": response}
    if agent.record["provider"] != "opencode":
        event = {
            "type": "permission_resolved",
            "requestId": request_id,
            "resolution": {"behavior": response["behavior"]},
        }
        world.push("agent_stream", {"agentId": agent.id, "event": event, "timestamp": stamp()})
        world.push("agent_permission_resolved", resolved)
    return resolved


def _check_form(request: Json, response: Json) -> None:
    """OpenCode 2 takes a list where several may be chosen, and text elsewhere."""
    for question in (request.get("input") or {}).get("questions", ()):
        given = response.get("updatedInput", {}).get("answers", {}).get(question["header"])
        if "multiple" in question and isinstance(given, list) != question["multiple"]:
            raise Failed(f"Invalid answer for OpenCode question {question['header']}")
