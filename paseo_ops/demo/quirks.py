"""How each real provider differs from the others, as recorded."""

import json
import uuid

from paseo_ops.demo.records import new_id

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
