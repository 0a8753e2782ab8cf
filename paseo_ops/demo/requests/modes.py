"""Changing an agent's permission mode."""

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.session import Failed, Reply, Session, handles


@handles("set_agent_mode_request", failure=("set_agent_mode_response", {"accepted": False}))
def set_mode(session: Session, request: Json) -> Reply:
    agent = session.agent(request)
    agent.load()
    if request["modeId"] not in (mode["id"] for mode in agent.record["availableModes"]):
        raise Failed(f"Invalid mode '{request['modeId']}'")
    agent.update(currentModeId=request["modeId"])
    return "set_agent_mode_response", {"agentId": agent.id, "accepted": True, "error": None}
