"""An agent as the daemon reports it. Fields that can hold tokens, such as `persistence`, are never kept."""

from datetime import datetime
from typing import Any
from urllib.parse import quote

from pydantic import AliasChoices, AliasPath, Field, field_validator, model_validator

from paseo_ops.clock import EPOCH, Moment
from paseo_ops.daemon.permission import Permission
from paseo_ops.daemon.wire import Lenient, Wire

PARENT_LABEL = "paseo.parent-agent-id"


class Usage(Wire):
    total_cost_usd: float | None = None
    output_tokens: Lenient[float | None] = None
    context_window_used_tokens: float | None = None
    context_window_max_tokens: float | None = None


class ActiveTurn(Wire):
    turn_id: str
    started_at: Moment


class Mode(Wire):
    """A permission mode: what an agent may do without asking."""

    id: str
    label: str
    description: str = ""


class ProviderSubagent(Wire):
    """A subagent that a provider runs inside an agent, and that the daemon does not list as one."""

    status: str


class Agent(Wire):
    id: str
    # The second name is that in Paseo's files.
    status: str = Field(validation_alias=AliasChoices("status", "lastStatus"))
    title: Lenient[str | None] = None
    provider: str = ""
    model: Lenient[str | None] = None
    current_mode_id: Lenient[str | None] = Field(None, validation_alias=AliasChoices("currentModeId", "lastModeId"))
    available_modes: Lenient[tuple[Mode, ...]] = ()
    cwd: str = ""
    workspace_id: str | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    parent_agent_id: str | None = None
    created_at: Moment = EPOCH
    updated_at: Moment = EPOCH
    last_user_message_at: Moment | None = None
    archived_at: Moment | None = None
    active_turn: Lenient[ActiveTurn | None] = None
    pending_permissions: tuple[Permission, ...] = ()
    requires_attention: bool = False
    attention_reason: Lenient[str | None] = None
    attention_timestamp: Lenient[Moment | None] = None
    last_error: Lenient[str | None] = None
    last_usage: Lenient[Usage | None] = None
    session_id: Lenient[str] = Field("", validation_alias=AliasPath("runtimeInfo", "sessionId"))
    background_tasks: Lenient[int] = Field(0, validation_alias=AliasPath("backgroundWork", "count"))
    """How many shells and subagents outlast the agent's turn. Only Paseo 0.16 and later count them."""
    background: Lenient[bool] = False
    """Whether Paseo hides the agent from its own lists and notifications, as it does a plugin's helper."""
    loaded: bool = False
    """The daemon holds the agent's runtime, so reading its timeline wakes nothing. Its process may still be dead."""

    @model_validator(mode="before")
    @classmethod
    def _derive_loaded(cls, record: Any) -> Any:
        # After a daemon crash the old status stays, but the key `activeTurn`, even as null, is gone.
        if isinstance(record, dict) and "activeTurn" in record:
            return {**record, "loaded": record.get("status") != "closed"}
        return record

    @field_validator("labels", mode="before")
    @classmethod
    def _text_labels(cls, labels: Any) -> Any:
        if isinstance(labels, dict):
            return {key: value for key, value in labels.items() if isinstance(value, str)}
        return labels

    @property
    def name(self) -> str:
        return self.title or f"Agent {self.id[:8]}"

    @property
    def parent_id(self) -> str | None:
        return self.parent_agent_id or self.labels.get(PARENT_LABEL, "").strip() or None

    @property
    def runtime(self) -> str:
        return f"{self.provider}/{self.model}" if self.model else self.provider

    @property
    def mode_label(self) -> str:
        labels = (mode.label for mode in self.available_modes if mode.id == self.current_mode_id)
        return next(labels, self.current_mode_id or "")

    @property
    def is_opencode(self) -> bool:
        """Also true of a profile that extends OpenCode under any name, since its session ids have OpenCode's prefix."""
        return "opencode" in self.provider or self.session_id.startswith("ses_")

    @property
    def running(self) -> bool:
        return self.status in ("running", "initializing")

    @property
    def at_work(self) -> bool:
        """Whether the agent really runs. A daemon crash leaves `running` on the records of those that it cut off."""
        return self.running and self.loaded

    @property
    def blocking_requests(self) -> tuple[Permission, ...]:
        return tuple(request for request in self.pending_permissions if request.blocks)

    def turn_start_of(self, request: Permission) -> datetime:
        """When a request's turn began. With the id, that identifies the request: Codex reuses ids across turns."""
        if not request.blocks:
            return EPOCH  # A non-blocking request outlasts its turn.
        return self.active_turn.started_at if self.active_turn else self.prompted_at

    @property
    def prompted_at(self) -> datetime:
        """When a person last prompted the agent. A prompt from another agent does not count."""
        return self.last_user_message_at or self.created_at

    @property
    def flagged(self) -> bool:
        """Whether Paseo's attention flag is set because a turn ended, rather than for a permission request."""
        return self.requires_attention and self.attention_reason != "permission"

    @property
    def flagged_as_failed(self) -> bool:
        """Whether the latest turn set the attention flag to "error". The reason is frozen until the flag is cleared."""
        return self.attention_reason == "error" and (self.attention_timestamp or EPOCH) >= self.prompted_at

    @property
    def recorded_news_at(self) -> datetime:
        """The latest prompt or attention time. Paseo freezes the attention time while an earlier result is unread."""
        return max(self.prompted_at, self.attention_timestamp or EPOCH)


def agent_link(server_id: str, agent_id: str, web_url: str) -> str:
    path = f"h/{quote(server_id, safe='')}/agent/{quote(agent_id, safe='')}"
    return f"{web_url.rstrip('/')}/{path}" if web_url else f"paseo://{path}"


def workspace_link(server_id: str, workspace_id: str, web_url: str) -> str | None:
    """A link to the workspace in Paseo's web UI. The desktop app has no such link."""
    path = f"h/{quote(server_id, safe='')}/workspace/{quote(workspace_id, safe='')}"
    return f"{web_url.rstrip('/')}/{path}" if web_url else None
