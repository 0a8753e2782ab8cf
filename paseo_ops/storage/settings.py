"""What people set on the Settings page."""

import re
import uuid
from collections.abc import Callable
from datetime import datetime
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from paseo_ops import clock
from paseo_ops.clock import Moment
from paseo_ops.storage.documents import DocumentFile
from paseo_ops.validation import Record, revised

NoticeKind = Literal["request", "failure", "todo", "memory"]


def _web_address(text: str) -> str:
    url = urlsplit(text)
    if text and (url.scheme not in ("http", "https") or not url.hostname or len(text.split()) > 1):
        raise ValueError("must be an address that starts with http:// or https://")
    return text


def has_bad_port(address: str) -> bool:
    """Whether a URL's port is invalid. The model does not check this, since a file with such a URL must still open."""
    try:
        return urlsplit(address).port == 0
    except ValueError:
        return True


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
"""A prompt template. Empty means the built-in one."""


class Preset(Record, str_strip_whitespace=True):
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


class LastOptions(Record):
    """How a project's todos were last launched or queued."""

    preset_id: str
    mode: str | None = None
    worktree: bool = True
    """Whether to use a worktree. It applies only if the project is a git repository."""
    briefing: bool = True


class ProjectSettings(Record, str_strip_whitespace=True):
    """The settings of one git repository."""

    base: str = Field("", max_length=250, title="Base branch")
    """Empty for origin's default branch, or else the one that is checked out."""
    check: str = Field("", max_length=4_000, pattern=r"^[^\x00]*$", title="Check command")
    check_minutes: int = Field(30, ge=1, le=1_440, title="The check's time limit, in minutes")


class Settings(Record, str_strip_whitespace=True):
    paseo_web_url: WebAddress = Field("", title="Paseo's web address")
    show_active_crews: bool = Field(True, title="Show Active crews in the sidebar")
    auto_open: bool = Field(False, title="Auto open new workspaces")

    sample_seconds: int = Field(10, ge=0, le=3_600, title="Seconds between memory samples")
    idle_hours: float = Field(12.0, ge=0, le=8_760, title="Hours unused before an agent can close")
    memory_floor_mb: int = Field(2_048, ge=0, le=1 << 30, title="Memory floor, in MiB")
    agent_limit_mb: int = Field(8_192, ge=0, le=1 << 30, title="Most memory for one agent, in MiB")
    growth_minutes: int = Field(5, ge=0, le=1_440, title="Minutes of warning before the floor")

    silent_minutes: int = Field(15, ge=0, le=1_440, title="Minutes before a working agent is silent")

    presets: tuple[Preset, ...] = Field((), title="Presets")
    last_options: dict[str, LastOptions] = Field(default_factory=dict)
    """The last launch options by project, the most recently used last."""
    projects: dict[str, ProjectSettings] = Field(default_factory=dict)
    """Project settings by the directory of the repository's own checkout."""
    max_checks: int = Field(1, ge=1, le=100, title="Most checks running at once")
    jira_url: WebAddress = Field("", title="Jira's browse address")
    jira_projects: Annotated[tuple[str, ...], BeforeValidator(_project_keys)] = Field(
        (), max_length=500, title="Jira project keys"
    )
    briefing_template: Template = Field("", title="Briefing prompt")
    start_template: Template = Field("", title="Start now prompt")
    review_template: Template = Field("", title="Review prompt")

    queue_paused: bool = Field(False, title="Pause the queue")
    resumed_providers: dict[str, Moment] = Field(default_factory=dict)
    """By provider, the end of the last failure after which a person resumed the queue."""
    max_running: int = Field(3, ge=1, le=1_000, title="Most todos running at once")
    max_waiting: int = Field(5, ge=1, le=1_000, title="Most todos waiting for a person")
    todo_minutes: float = Field(0.0, ge=0, le=10_080, title="Most minutes of work in a todo's turn")
    todo_tool_calls: int = Field(0, ge=0, le=1_000_000, title="Most tool calls in a todo's turn")
    daily_budget_usd: float = Field(0.0, ge=0, le=1_000_000, title="Daily budget, in dollars")

    google_enabled: bool = Field(False, title="Google sync")
    google_credentials: str = Field("", title="Credentials file")
    google_list_id: str = Field("", title="Task list")
    google_minutes: int = Field(5, ge=1, le=1_440, title="Minutes between syncs")
    google_since: Moment | None = None
    """When the task list was chosen. Todos and tasks that were finished before then are not synced."""

    notify_kinds: tuple[NoticeKind, ...] = Field(("request", "failure", "todo", "memory"), title="What is notified")
    notify_after_minutes: int = Field(10, ge=0, le=1_440, title="Minutes that a request waits first")
    dashboard_url: WebAddress = Field("", title="This dashboard's address")

    @property
    def memory_floor(self) -> int:
        """The memory floor in bytes."""
        return self.memory_floor_mb << 20

    def project(self, repository: str) -> ProjectSettings:
        return self.projects.get(repository, _UNSET)

    def sync_start(self, list_id: str) -> datetime:
        """The `google_since` that choosing this list now would give."""
        return (self.google_since if list_id == self.google_list_id else None) or clock.now()


_UNSET = ProjectSettings()
DEFAULTS = Settings()
_WHILE_DAMAGED = Settings(queue_paused=True)
"""Used while settings.json cannot be read, since that file may have paused the queue or set lower limits."""


def title_of(name: str) -> str:
    """A setting's label, as people see it."""
    return Settings.model_fields[name].title or name


def _upgrade(record: dict[str, Any]) -> dict[str, Any]:
    """Before format 3 worktrees started off, so a remembered "off" was nobody's choice."""
    last = {project: options | {"worktree": True} for project, options in record.get("last_options", {}).items()}
    return record | {"last_options": last}


class SettingsStore(DocumentFile[Settings]):
    def __init__(self, folder: Path, on_change: Callable[[], None] = lambda: None) -> None:
        super().__init__(folder / "settings.json", Settings, on_change, _upgrade)

    @property
    def current(self) -> Settings:
        return _WHILE_DAMAGED if self.damage else self.items.get("1", DEFAULTS)

    def change(self, edit: Callable[[Settings], dict[str, Any]]) -> None:
        """Saves only the fields that `edit` returns, so two people who change different ones both succeed."""
        with self.editing() as items:
            items["1"] = revised(self.current, **edit(self.current))
