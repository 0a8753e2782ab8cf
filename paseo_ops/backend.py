"""All that a page can reach of the service layer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from paseo_ops.actions.agents import AgentActions
from paseo_ops.actions.launch import Launcher, QueueActions
from paseo_ops.actions.merge import Merger
from paseo_ops.actions.push import PushActions
from paseo_ops.actions.reclaim import ReclaimActions
from paseo_ops.actions.review import ReviewActions
from paseo_ops.actions.runner import ActionRunner
from paseo_ops.actions.runs import RunActions
from paseo_ops.actions.settings import SettingsActions
from paseo_ops.actions.todos import TodoActions
from paseo_ops.config import Config
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.memory.history import MemoryHistory
from paseo_ops.publisher import Publisher
from paseo_ops.storage.activity import ActivityLog
from paseo_ops.storage.database import Database
from paseo_ops.storage.documents import DocumentFile
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.todos.cards import Cards
from paseo_ops.turns.journal import Journal
from paseo_ops.workers.archive_fetcher import ArchiveFetcher
from paseo_ops.workers.auto_open import AutoOpen
from paseo_ops.workers.google_sync import GoogleSync
from paseo_ops.workers.lookups import Lookups
from paseo_ops.workers.notifier import Notifier


@dataclass(frozen=True)
class Actions:
    """The factories of Actions, which do nothing until the ActionRunner runs them."""

    agents: AgentActions
    reclaim: ReclaimActions
    todos: TodoActions
    launcher: Launcher
    runs: RunActions
    review: ReviewActions
    merger: Merger
    push: PushActions
    queue: QueueActions
    settings: SettingsActions


@dataclass(frozen=True)
class Stores:
    """The stores that only grow, and so are read on demand and not put in a snapshot."""

    journal: Journal
    cards: Cards
    history: MemoryHistory
    database: Database
    activity: ActivityLog
    colours: KeyValueStore[int]


class Worker(NamedTuple):
    name: str
    consequence: str
    """What a person is told has stopped when the worker fails."""
    problem: str | None


@dataclass(frozen=True)
class Health:
    """The health of paseo-ops itself. It is not in the snapshot, because making a snapshot can fail too."""

    workers: Sequence[Worker]
    folder_problem: str | None
    database_problem: str | None
    history_loss: str
    files: Mapping[str, DocumentFile[Any]]
    """The stored files, keyed "todos" and "settings"."""

    @property
    def failing(self) -> list[Worker]:
        return [worker for worker in self.workers if worker.problem]


class Backend(Protocol):
    config: Config
    publisher: Publisher
    runner: ActionRunner
    actions: Actions
    stored: Stores
    lookups: Lookups
    archive_fetcher: ArchiveFetcher
    auto_open: AutoOpen
    google: GoogleSync
    notifier: Notifier

    def fleet(self) -> Fleet: ...

    def health(self) -> Health: ...

    def sample_now(self) -> None: ...
