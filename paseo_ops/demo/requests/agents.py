"""Starting agents and changing them."""

import asyncio

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.agent import SimAgent
from paseo_ops.demo.records import new_id, stamp
from paseo_ops.demo.session import Failed, Invalid, Reply, Session, handles
from paseo_ops.demo.world import World

AGENT_MEGABYTES = 4


@handles("get_providers_snapshot_request")
def list_providers(session: Session, request: Json) -> Reply:
    return "get_providers_snapshot_response", {"entries": session.world.providers, "generatedAt": stamp()}


@handles("list_provider_modes_request", failure=("list_provider_modes_response", {}))
def list_modes(session: Session, request: Json) -> Reply:
    name = request["provider"]
    provider = next((each for each in session.world.providers if each["provider"] == name), None)
    if not (provider and provider["enabled"]):
        raise Failed(f"Provider {name} is disabled" if provider else f"Unknown provider: {name}")
    return "list_provider_modes_response", {"provider": name, "modes": provider["modes"], "error": None}


@handles("create_agent_request", failure=("status", {"status": "agent_create_failed"}))
def create(session: Session, request: Json) -> Reply:
    world, config = session.world, request["config"]
    if len(config.get("title", "").encode("utf-16-le")) > 400:
        raise Invalid
    name = config["provider"]
    provider = next((each for each in world.providers if each["provider"] == name), None)
    if provider is None:
        raise Failed(f"Provider {name} is not configured")
    if not provider["enabled"]:
        raise Failed(f"Provider '{name}' is disabled")
    modes = [mode["id"] for mode in provider["modes"]]
    if config.get("modeId", modes[0]) not in modes:
        raise Failed(f"Invalid mode '{config['modeId']}' for provider '{name}'. Available modes: {', '.join(modes)}")
    if (workspace := world.workspaces.get(request["workspaceId"])) is None:
        raise Failed(f"Workspace not found: {request['workspaceId']}")
    agent = world.add_agent(workspace, None, None, AGENT_MEGABYTES, config, labels=request.get("labels", {}))
    return "status", {"status": "agent_created", "agentId": agent.id, "agent": agent.record}


@handles("send_agent_message_request", failure=("send_agent_message_response", {"accepted": False}))
def message(session: Session, request: Json) -> Reply:
    world, agent, message_id = session.world, session.agent(request), request.get("messageId") or new_id()
    if not (session.modern and message_id in agent.message_ids):
        agent.message_ids.add(message_id)
        agent.record.pop("lastError", None)
        # 0.5 takes the status that a failed turn left for that of the new one, unless the provider starts at once.
        misread = not session.modern and agent.record["status"] == "error" and agent.provider in ("codex", "opencode")
        if world.late_start or misread:
            asyncio.get_running_loop().call_later(world.late_start, world.message, agent, request["text"], message_id)
            too_slow = f"{agent.provider} run did not start within 60 seconds (phase: run start)"
            raise Failed(f"Agent {agent.id} failed to start" if misread else too_slow if session.modern else "timeout")
        world.message(agent, request["text"], message_id)
        if world.start_error:
            raise Failed(world.start_error)
    return "send_agent_message_response", {"agentId": agent.id, "accepted": True, "error": None}


@handles("cancel_agent_request")
def cancel(session: Session, request: Json) -> Reply:
    agent = session.agent(request)
    agent.stop()
    return "cancel_agent_response", {"agentId": agent.id, "agent": agent.record, "error": None}


@handles("set_agent_mode_request", failure=("set_agent_mode_response", {"accepted": False}))
def set_mode(session: Session, request: Json) -> Reply:
    agent = session.agent(request)
    agent.load()
    if request["modeId"] not in (mode["id"] for mode in agent.record["availableModes"]):
        raise Failed(f"Invalid mode '{request['modeId']}'")
    agent.update(currentModeId=request["modeId"])
    return "set_agent_mode_response", {"agentId": agent.id, "accepted": True, "error": None}


@handles("agent.provider_subagents.list.request")
def list_helpers(session: Session, request: Json) -> Reply:
    agent = session.agent({"agentId": request["parentAgentId"]})
    agent.load()  # As in Paseo, this request loads a closed agent.
    reply = {"parentAgentId": agent.id, "subagents": agent.helpers, "error": None}
    return "agent.provider_subagents.list.response", reply


@handles("agent.detach.request", failure=("agent.detach.response", {"accepted": False}))
def detach(session: Session, request: Json) -> Reply:
    session.world.detach(session.agent(request))
    return "agent.detach.response", {"agentId": request["agentId"], "accepted": True, "error": None}


@handles("archive_agent_request")
def archive(session: Session, request: Json) -> Reply:
    agent = session.agent(request)
    session.world.archive(agent)
    return "agent_archived", {"agentId": agent.id, "archivedAt": agent.record["archivedAt"]}


@handles("refresh_agent_request")
def reload(session: Session, request: Json) -> Reply:
    agent = session.agent(request)
    agent.stop()
    agent.vanish()
    agent.timeline.replay()
    agent.record["archivedAt"] = None
    agent.load(keep_attention=True)
    return "status", {"status": "agent_refreshed", "agentId": agent.id, "timelineSize": len(agent.rows)}


@handles("agent_permission_response")
def answer(session: Session, request: Json) -> Reply | None:
    """Answers a permission request. A legacy socket gets no reply, only the broadcast."""
    resolved = resolve(session.world, session.agent(request), request["requestId"], request["response"])
    return ("agent_permission_resolved", resolved) if session.owned else None


def resolve(world: World, agent: SimAgent, request_id: str, response: Json) -> Json:
    """Resolves a permission request, and tells every client."""
    for request in agent.record["pendingPermissions"]:
        if request["id"] == request_id and response["behavior"] == "allow":
            _check_form(request, response)
    if not agent.answer(request_id, response):
        raise Failed(f"No pending permission request with id '{request_id}'")
    resolved = {"agentId": agent.id, "requestId": request_id, "resolution": response}
    if agent.record["provider"] != "opencode":
        resolution = {"behavior": response["behavior"]}
        event = {"type": "permission_resolved", "requestId": request_id, "resolution": resolution}
        world.push("agent_stream", {"agentId": agent.id, "event": event, "timestamp": stamp()})
        world.push("agent_permission_resolved", resolved)
    return resolved


def _check_form(request: Json, response: Json) -> None:
    """OpenCode 2 takes a list where several may be chosen, and text elsewhere."""
    for question in (request.get("input") or {}).get("questions", ()):
        given = response.get("updatedInput", {}).get("answers", {}).get(question["header"])
        if "multiple" in question and isinstance(given, list) != question["multiple"]:
            raise Failed(f"Invalid answer for OpenCode question {question['header']}")
