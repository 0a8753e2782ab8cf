"""When the Google sync runs, and how it last went."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime

from paseo_ops import clock
from paseo_ops.actions.runner import Action, Actor
from paseo_ops.config import Config
from paseo_ops.errors import OWN_FAULT, OpsError, Refusal
from paseo_ops.loop import Loop
from paseo_ops.storage.settings import Settings, SettingsStore
from paseo_ops.todos.google.api import TasksApi
from paseo_ops.todos.google.credentials import Account, chosen_or_own, load_account
from paseo_ops.todos.google.errors import Throttled
from paseo_ops.todos.google.merge import ListRules
from paseo_ops.todos.google.sync import Sync
from paseo_ops.todos.google.task import TaskList
from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore

log = logging.getLogger(__name__)

FIRST_RETRY = 30.0
LAST_RETRY = 3_600.0


@dataclass(frozen=True)
class SyncStatus:
    synced_at: datetime | None = None
    running: bool = False
    error: str | None = None
    refused: Mapping[str, str] = field(default_factory=dict)
    """Why Google refused a todo, by todo id."""
    retry_seconds: float = 0.0
    """How long after the error the next try comes."""


@dataclass(frozen=True)
class Preview:
    """The titles that a first sync would send each way."""

    up: list[str]
    down: list[str]
    staying: int


class GoogleSync:
    after_change_seconds = 3.0

    def __init__(self, config: Config, todos: TodoStore, settings: SettingsStore, on_change: Callable[[], None]):
        self.status = SyncStatus()
        self.loop = Loop("google-sync", self._step, rest=0.2)
        self._config = config
        self._todos = todos
        self._settings = settings
        self._on_change = on_change
        self._api: TasksApi | None = None
        self._target: tuple[str, str] | None = None
        self._ran_at = 0.0
        self._soon: float | None = None
        self._handled: Mapping[str, Todo] = {}

    def pending(self) -> int:
        settings = self._settings.current
        return sum(map(_rules(settings).is_pending, self._todos.items.values())) if settings.google_enabled else 0

    def lists(self, credentials: str) -> tuple[str, list[TaskList]]:
        """The account's name and its task lists. It blocks on Google, so never call it on a page's thread."""
        with closing(TasksApi(self._account(credentials), self._config.paseo_ops_google_api)) as api:
            return api.account.name, api.lists()

    def preview(self, credentials: str, list_id: str) -> Preview:
        """What a first sync with this list would change. Like `lists`, it blocks on Google."""
        rules, before = ListRules(list_id, self._settings.current.sync_start(list_id)), self._todos.items
        with closing(TasksApi(self._account(credentials), self._config.paseo_ops_google_api)) as api:
            after = rules.pull(before, api.tasks(list_id)).values()
        up = [_named(todo, rules.needs_removal(todo)) for todo in after if rules.is_pending(todo) and todo.id in before]
        down = [
            _named(todo, bool(todo.deleted_at))
            for todo in after
            if todo.id not in before or _differs(todo, before[todo.id]) or todo.subtasks != before[todo.id].subtasks
        ]
        staying = [
            todo for todo in after if not (todo.deleted_at or rules.link(todo).task_id or rules.is_pending(todo))
        ]
        return Preview(up, down, len(staying))

    def sync_now(self) -> Action:
        def run(actor: Actor) -> str:
            if not self._settings.current.google_enabled:
                raise Refusal("Google sync is off.")
            self._soon = time.monotonic()
            self.loop.wake()
            return "Sync started."

        return Action("Sync now", "google", "Google Tasks", run)

    def _account(self, credentials: str) -> Account:
        if self._config.paseo_ops_demo:
            raise Refusal("The demo never reads credentials or calls Google.")
        return load_account(chosen_or_own(credentials, self._config.data_dir))

    def _step(self) -> float | None:
        settings, now = self._settings.current, time.monotonic()
        target, self._target = self._target, _target(settings)
        if self._target != target:
            self._soon = now
            self._publish(SyncStatus())
        if self._target is None:
            return None
        retry = self.status.retry_seconds
        if self._soon is None and not retry and self._has_news(settings):
            self._soon = now + self.after_change_seconds
        due = self._ran_at + (retry or 60 * settings.google_minutes) if self._soon is None else self._soon
        if now < due:
            return due - now
        self._soon = None
        self._run(settings)
        self._ran_at = time.monotonic()
        return 0

    def _has_news(self, settings: Settings) -> bool:
        """Whether a todo that needs syncing has been added or changed since the last sync began."""
        rules, handled = _rules(settings), self._handled
        changed = (todo for todo in self._todos.items.values() if todo is not handled.get(todo.id))
        return any(rules.is_pending(todo) and _is_news(rules, todo, handled.get(todo.id)) for todo in changed)

    def _run(self, settings: Settings) -> None:
        self._handled = self._todos.items
        self._publish(replace(self.status, running=True))
        try:
            # Read each time, so that a replaced file works without a restart.
            account = self._account(settings.google_credentials)
            if self._api is None or self._api.account != account:
                if self._api:
                    self._api.close()
                self._api = TasksApi(account, self._config.paseo_ops_google_api)
            sync = Sync(self._todos, self._api, _rules(settings))
            refused = sync.run(lambda: _target(self._settings.current) == _target(settings))
        except Exception as error:
            if not isinstance(error, OpsError):
                log.exception("The Google sync failed")
            # Only throttling needs a long backoff. A mended network or file is noticed within the usual interval.
            longest = LAST_RETRY if isinstance(error, Throttled) else 60 * settings.google_minutes
            retry = min(longest, 2 * self.status.retry_seconds or FIRST_RETRY)
            message = str(error) if isinstance(error, OpsError) else OWN_FAULT
            self._publish(replace(self.status, running=False, error=message, retry_seconds=retry))
        else:
            self._publish(SyncStatus(clock.now(), refused=refused))

    def _publish(self, status: SyncStatus) -> None:
        self.status = status
        self._on_change()


def _target(settings: Settings) -> tuple[str, str] | None:
    return (settings.google_credentials, settings.google_list_id) if settings.google_enabled else None


def _rules(settings: Settings) -> ListRules:
    return ListRules(settings.google_list_id, settings.sync_start(settings.google_list_id))


def _named(todo: Todo, is_deletion: bool) -> str:
    return f"{todo.title} (to be deleted)" if is_deletion else todo.title


def _is_news(rules: ListRules, todo: Todo, before: Todo | None) -> bool:
    if before is None or _differs(todo, before):
        return True
    # Undoing a change that came from Google restores the old values, so only the link shows the edit.
    link, earlier = rules.link(todo), rules.link(before)
    ticked = rules.owed_ticks(todo) != rules.owed_ticks(before)
    return ticked or (link.task_id, link.edited) != (earlier.task_id, earlier.edited)


def _differs(todo: Todo, other: Todo) -> bool:
    return (todo.values, todo.deleted_at, todo.sync_to_google) != (other.values, other.deleted_at, other.sync_to_google)
