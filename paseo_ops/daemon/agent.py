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
    status: str = Field(validation_alias=AliasChoices("status", "lastStatus"))  # The second is its name on disk.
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
    """Shells and helpers that outlast its turn. Only 0.16 and later count them."""
    background: Lenient[bool] = False
    """Paseo hides it from its own lists and notifications, as it does a plugin's helper."""
    loaded: bool = False
    """The daemon holds its runtime, so reading its timeline wakes nothing. It does not prove a live process."""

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
        """A profile that extends OpenCode can have any name, but its sessions' ids have OpenCode's prefix."""
        return "opencode" in self.provider or self.session_id.startswith("ses_")

    @property
    def running(self) -> bool:
        return self.status in ("running", "initializing")

    @property
    def at_work(self) -> bool:
        """A daemon's crash leaves `running` on the record of an agent that it cut off."""
        return self.running and self.loaded

    @property
    def blocking_requests(self) -> tuple[Permission, ...]:
        return tuple(request for request in self.pending_permissions if request.blocks)

    def turn_start_of(self, request: Permission) -> datetime:
        """With its id, this identifies a pending request: Codex can use an id again in a later turn."""
        if not request.blocks:
            return EPOCH  # It outlasts its turn.
        return self.active_turn.started_at if self.active_turn else self.prompted_at

    @property
    def prompted_at(self) -> datetime:
        """By a person. Another agent's prompt does not move it."""
        return self.last_user_message_at or self.created_at

    @property
    def flagged(self) -> bool:
        """Its attention flag is up for the end of a turn."""
        return self.requires_attention and self.attention_reason != "permission"

    @property
    def flagged_as_failed(self) -> bool:
        """The flag's reason stands still until it is lowered, so it counts only if the latest turn can have set it."""
        return self.attention_reason == "error" and (self.attention_timestamp or EPOCH) >= self.prompted_at

    @property
    def recorded_news_at(self) -> datetime:
        """The last sign of a turn in this record. The attention time stands still while an earlier result is unread."""
        return max(self.prompted_at, self.attention_timestamp or EPOCH)


def agent_link(server_id: str, agent_id: str, web_url: str) -> str:
    path = f"h/{quote(server_id, safe='')}/agent/{quote(agent_id, safe='')}"
    return f"{web_url.rstrip('/')}/{path}" if web_url else f"paseo://{path}"


def workspace_link(server_id: str, workspace_id: str, web_url: str) -> str | None:
    """Only the web UI has an address for a workspace."""
    path = f"h/{quote(server_id, safe='')}/workspace/{quote(workspace_id, safe='')}"
    return f"{web_url.rstrip('/')}/{path}" if web_url else None
