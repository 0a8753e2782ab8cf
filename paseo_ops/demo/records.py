"""The shapes of the daemon's records, and how the providers differ. Tests hold them against recorded traffic."""

import json
import uuid
from datetime import datetime
from pathlib import PurePath

from paseo_ops import clock
from paseo_ops.daemon.wire import Json

FEATURES = (
    "agentDetach",
    "projectList",
    "providersSnapshot",
    "providerSubagents",
    "selectiveAgentTimeline",
    "workspaceMultiplicity",
)
SHELL_SNAPSHOT = "source ~/.claude/shell-snapshots/snapshot-bash-1.sh"
"""How the command line of each of Claude's shells begins."""
ASYNC_QUESTION = "request_user_input_async"
"""The name of Codex's request that does not block, and is saved across a close."""
_CLAUDE_ERRORS = {
    400: "Credit balance is too low",
    401: "Invalid API key · Fix external API key",
    403: "Your ANTHROPIC_API_KEY belongs to a disabled organization · Update or unset the environment variable",
    429: "API Error: Request rejected (429) · {text}",
}


def new_id() -> str:
    return str(uuid.uuid4())


def stamp(moment: datetime | None = None) -> str:
    return (moment or clock.now()).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def provider(
    name: str, models: list[str], modes: dict[str, str], thinking: tuple[str, ...] = (), default_mode: str | None = None
) -> Json:
    options = {"thinkingOptions": [{"id": level, "label": level.title()} for level in thinking]} if thinking else {}
    return {
        "provider": name,
        "label": name.title(),
        "status": "ready",
        "enabled": True,
        "models": [
            {"provider": name, "id": model, "label": model.title(), "isDefault": model == models[0], **options}
            for model in models
        ],
        "modes": [{"id": mode, "label": label} for mode, label in modes.items()],
        "defaultModeId": default_mode,
    }


def workspace(directory: str, name: str, title: str | None, project_root: str) -> Json:
    return {
        "id": f"wks_{uuid.uuid4().hex[:16]}",
        "projectId": f"prj_{uuid.uuid5(uuid.NAMESPACE_URL, project_root).hex[:16]}",
        "projectDisplayName": PurePath(project_root).name,
        "projectRootPath": project_root,
        "workspaceDirectory": directory,
        "name": title or name,
        "title": title,
        "status": "done",
        "statusEnteredAt": stamp(),
        "activityAt": None,
        "workspaceKind": "local_checkout" if directory == project_root else "worktree",
        **({} if directory == project_root else {"gitRuntime": {"currentBranch": name}}),
    }


def agent(config: Json, workspace_id: str | None, labels: Json) -> Json:
    return {
        "id": new_id(),
        "provider": config["provider"],
        "cwd": config["cwd"],
        "workspaceId": workspace_id,
        "model": config.get("model"),
        "thinkingOptionId": config.get("thinkingOptionId"),
        "currentModeId": config.get("modeId"),
        "createdAt": stamp(),
        "updatedAt": stamp(),
        "lastUserMessageAt": None,
        "status": "closed",
        "pendingPermissions": [],
        "title": config.get("title"),
        "labels": labels,
        "requiresAttention": False,
        "attentionReason": None,
        "attentionTimestamp": None,
        "archivedAt": None,
    }


def shell_request(command: str) -> Json:
    choices = (("yes", "Allow once", "allow"), ("always", "Always allow", "allow"), ("no", "Reject", "deny"))
    return {
        "provider": "acp",
        "name": "execute",
        "kind": "tool",
        "title": command,
        "detail": {"type": "shell", "command": command},
        "actions": [{"id": key, "label": label, "behavior": behavior} for key, label, behavior in choices],
    }


def turn_id(provider: str, number: int, autonomous: bool) -> str:
    """`number` counts from when the agent was loaded, so the built-in providers' ids repeat."""
    if provider == "claude":
        return f"{'autonomous' if autonomous else 'foreground'}-turn-{number}"
    return f"{provider}-turn-{number - 1}" if provider in ("codex", "opencode") else new_id()


def message_id(provider: str) -> str:
    """An id for an assistant message, in the provider's format."""
    return f"msg_{uuid.uuid4().hex}" if provider in ("claude", "codex", "opencode") else new_id()


def api_error(provider: str, status: int, text: str) -> str:
    if provider == "claude":
        return _CLAUDE_ERRORS.get(status, "API Error: {status} {text}").format(status=status, text=text)
    if provider == "opencode":
        data = {"message": text, "statusCode": status, "responseHeaders": {"content-type": "application/json"}}
        return json.dumps({"name": "APIError", "data": data})
    return f"unexpected status {status}: {text}"
