"""Links into Paseo's own apps."""

from urllib.parse import quote


def agent_link(server_id: str, agent_id: str, web_url: str) -> str:
    path = f"h/{quote(server_id, safe='')}/agent/{quote(agent_id, safe='')}"
    return f"{web_url.rstrip('/')}/{path}" if web_url else f"paseo://{path}"


def workspace_link(server_id: str, workspace_id: str, web_url: str) -> str | None:
    """Only the web UI has an address for a workspace."""
    path = f"h/{quote(server_id, safe='')}/workspace/{quote(workspace_id, safe='')}"
    return f"{web_url.rstrip('/')}/{path}" if web_url else None
