"""Closing a runtime, the one job that the daemon offers only as an MCP tool."""

import json
from typing import Any

import httpx

from paseo_ops.daemon.address import Address
from paseo_ops.daemon.errors import NoReply, Rejected, Unreachable
from paseo_ops.daemon.wire import Json

REFUSALS = {
    401: "Closing needs the daemon's own password. Set PASEO_PASSWORD and restart paseo-ops.",
    404: "Closing needs the daemon's MCP route, which is off. Set daemon.mcp.enabled to true in Paseo's config.",
}


def kill_agent(address: Address, password: str, agent_id: str, timeout: float) -> None:
    """Closes an agent. Newer daemons report success for an unknown id too, so the caller confirms by status."""
    match _call(address, password, "tools/call", {"name": "kill_agent", "arguments": {"agentId": agent_id}}, timeout):
        case {"result": {"isError": True, "content": [{"text": str(cause)}, *_]}} | {"error": {"message": str(cause)}}:
            not_loaded = "Unknown agent" in cause
            raise Rejected(
                "The daemon has not loaded this agent, so there is nothing to close." if not_loaded else cause
            )
        case {"result": {"isError": True}}:
            raise Rejected("The daemon refused the close and gave no reason.")
        case {"result": _}:
            return
    raise NoReply("The daemon's reply to the close could not be read.")


def check(address: Address, password: str, timeout: float) -> None:
    """Checks that closing would work, and raises the error that a close would. It closes nothing."""
    match _call(address, password, "tools/list", {}, timeout):
        case {"result": {"tools": list(tools)}} if any(
            isinstance(tool, dict) and tool.get("name") == "kill_agent" for tool in tools
        ):
            return
    raise Rejected("The daemon's MCP route does not offer the tool kill_agent. Check that Paseo's config allows it.")


def _call(address: Address, password: str, method: str, params: Json, timeout: float) -> Any:
    """Makes one JSON-RPC call, and returns the parsed reply, or None if that cannot be read."""
    headers = {b"Accept": b"application/json, text/event-stream"}
    if password:
        headers[b"Authorization"] = f"Bearer {password}".encode()
    call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    try:
        with httpx.Client(transport=httpx.HTTPTransport(uds=address.socket_path), trust_env=False) as client:
            response = client.post(address.url("http", "/mcp/agents"), json=call, headers=headers, timeout=timeout)
    except (httpx.ConnectError, httpx.ConnectTimeout):
        raise Unreachable(f"The daemon at {address} could not be reached.") from None
    except httpx.HTTPError:
        raise NoReply("The daemon did not reply on its MCP route.") from None
    if response.status_code != 200:
        raise Rejected(REFUSALS.get(response.status_code, f"The daemon answered HTTP {response.status_code}."))

    data = [line.removeprefix("data:") for line in response.text.split("\n") if line.startswith("data:")]
    try:
        return json.loads(data[-1] if data else response.text)
    except ValueError:
        return None
