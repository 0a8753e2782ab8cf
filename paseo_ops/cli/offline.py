"""The API's work, done by a command itself because no server runs."""

from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import Any

from paseo_ops import clock
from paseo_ops.actions.branches import with_current_branches
from paseo_ops.actions.launch import QueueActions
from paseo_ops.actions.runner import ActionRunner, Actor
from paseo_ops.actions.todos import TodoActions
from paseo_ops.config import Config
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.errors import OpsError
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage import folder
from paseo_ops.storage.activity import ActivityLog
from paseo_ops.storage.contact import COMMAND_LINE
from paseo_ops.storage.database import Database
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.store import TodoStore
from paseo_ops.turns.journal import Journal
from paseo_ops.web.api.reads import Reads
from paseo_ops.web.api.writes import WRITES, Writes


def read(config: Config, route: str, fields: Any) -> object:
    return _stored_todos(config.data_dir).todos(fields) if route == "todos" else _status(config, fields)


def write(config: Config, route: str, fields: Any) -> object:
    data = config.data_dir
    with folder.locked(data), closing(Database(data)) as database:
        actions = TodoActions(TodoStore(data), SettingsStore(data), Cards(database), Journal(database))
        runner = ActionRunner(ActivityLog(database, lambda: None))
        queue = QueueActions(actions.store, lambda: Fleet(DaemonView(), clock.now()))
        writes = Writes(actions, queue, runner, Actor(COMMAND_LINE, "operator"), config.paseo_home)
        return WRITES[f"/api/v1/{route}"](writes, fields)


def _status(config: Config, fields: Any) -> object:
    from paseo_ops.services import Services  # Imported late: it loads most of the app.

    with ExitStack() as lock, Services.idle(config, lock.enter_context(folder.held(config.data_dir))) as services:
        lock.close()  # Release the folder, so that a server can start during a slow read.
        services.look_once()
        fleet = services.fleet()
        if fleet.daemon.problem and not fleet.peers:
            raise OpsError(f"No connection to the Paseo daemon at {fleet.daemon.where}. {fleet.daemon.problem}")
        return Reads(fleet, services.todos.damage, with_requests=True).status(fields)


@cache
def _stored_todos(data: Path) -> Reads:
    """The todos from the data folder, read once however many pages the command asks for."""
    store, settings = TodoStore(data), SettingsStore(data).current
    todos = with_current_branches(store.items, settings)
    return Reads(Fleet(DaemonView(), clock.now(), todos=todos, settings=settings), store.damage)
