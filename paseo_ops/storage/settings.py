"""What people set on the Settings page."""

import re
import uuid
from collections.abc import Callable
from datetime import datetime
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from paseo_ops import clock
from paseo_ops.clock import Moment
from paseo_ops.storage.documents import DocumentFile
from paseo_ops.validation import revised

NoticeKind = Literal["request", "failure", "todo", "memory"]


def _web_address(text: str) -> str:
    url = urlsplit(text)
    if text and (url.scheme not in ("http", "https") or not url.hostname or len(text.split()) > 1):
        raise ValueError("must be an address that starts with http:// or https://")
    return text


def _absolute(text: str) -> str:
    # The daemon may run on another system than this one.
    if text and not (PurePosixPath(text).is_absolute() or PureWindowsPath(text).is_absolute()):
        raise ValueError("must be an absolute path")
    return text


def _project_keys(typed: Any) -> tuple[str, ...]:
    text = " ".join(map(str, typed)) if isinstance(typed, list | tuple) else str(typed)
    keys = tuple(dict.fromkeys(re.findall(r"[^\s,;]+", text.upper())))
    if not all(re.fullmatch(r"[A-Z][A-Z0-9_]{1,19}", key) for key in keys):
        raise ValueError("must be keys such as SHOP or PAY, with no issue number")
    return keys


WebAddress = Annotated[str, Field(max_length=2_000), AfterValidator(_web_address)]
Directory = Annotated[str, Field(max_length=4_096), AfterValidator(_absolute)]
Template = Annotated[str, Field(max_length=20_000)]
"""Empty means the built-in one."""


class Preset(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    id: str = Field(default_factory=lambda: str(uuid.uuid4()))
    label: str = Field(min_length=1, max_length=100)
    provider: str = Field(min_length=1)
    model: str | None = None
    thinking: str | None = None
    mode: str | None = None
    directory: Directory = ""

    @property
    def runtime(self) -> str:
        return f"{self.provider}/{self.model}" if self.model else self.provider


class LastOptions(BaseModel):
    """How a project's todos were last launched or queued."""

    model_config = ConfigDict(frozen=True)

    preset_id: str
    mode: str | None = None
    worktree: bool = False
    briefing: bool = True


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    paseo_web_url: WebAddress = ""
    show_active_crews: bool = True
    auto_open: bool = False

    sample_seconds: int = Field(10, ge=0, le=3_600)
    idle_hours: float = Field(12.0, ge=0, le=8_760)
    memory_floor_mb: int = Field(2_048, ge=0, le=1 << 30)
    agent_limit_mb: int = Field(8_192, ge=0, le=1 << 30)
    growth_minutes: int = Field(5, ge=0, le=1_440)

    presets: tuple[Preset, ...] = ()
    last_options: dict[str, LastOptions] = Field(default_factory=dict)
    """By project, the most recent last."""
    jira_url: WebAddress = ""
    jira_projects: Annotated[tuple[str, ...], BeforeValidator(_project_keys)] = Field((), max_length=500)
    briefing_template: Template = ""
    start_template: Template = ""
    review_template: Template = ""

    queue_paused: bool = False
    max_running: int = Field(3, ge=1, le=1_000)
    max_waiting: int = Field(5, ge=1, le=1_000)

    google_enabled: bool = False
    google_credentials: str = ""
    google_list_id: str = ""
    google_minutes: int = Field(5, ge=1, le=1_440)
    google_since: Moment | None = None
    """When this list was chosen. What was finished before then stays on its own side."""

    notify_kinds: tuple[NoticeKind, ...] = ("request", "failure", "todo", "memory")
    notify_after_minutes: int = Field(10, ge=0, le=1_440)
    dashboard_url: WebAddress = ""

    def sync_start(self, list_id: str) -> datetime:
        """The `google_since` that choosing this list now would give."""
        return (self.google_since if list_id == self.google_list_id else None) or clock.now()


DEFAULTS = Settings()
_WHILE_DAMAGED = Settings(queue_paused=True)
"""The queue may have been paused, or held to lower limits, in the file that cannot be read."""


class SettingsStore(DocumentFile[Settings]):
    def __init__(self, folder: Path, on_change: Callable[[], None] = lambda: None) -> None:
        super().__init__(folder / "settings.json", Settings, on_change)

    @property
    def current(self) -> Settings:
        return _WHILE_DAMAGED if self.damage else self.items.get("1", DEFAULTS)

    def change(self, edit: Callable[[Settings], dict[str, Any]]) -> None:
        """Saves only the fields that `edit` returns, so two people who change different ones both succeed."""
        with self.editing() as items:
            items["1"] = revised(self.current, **edit(self.current))
