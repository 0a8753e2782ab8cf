"""The data folder for a command that only reads. Nothing in it is upgraded or replaced, so a server may be running."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from paseo_ops.cli.output import say
from paseo_ops.config import Config
from paseo_ops.storage.database import Database
from paseo_ops.storage.folder import StorageError
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.store import TodoStore


@contextmanager
def stored_data() -> Iterator[tuple[TodoStore, SettingsStore, Database]]:
    """Opens the stores. Damaged todos are an error. Damaged settings or history use their copy, with a warning."""
    folder = Config().existing_data_dir()
    if (todos := TodoStore(folder)).damage:
        raise StorageError(todos.damage)
    if damage := (settings := SettingsStore(folder)).damage:
        with suppress(StorageError):
            settings.read_last_good()
        used = "lacks the settings" if settings.damage else "uses that copy"
        say(f"{damage} This output {used}.", err=True)
    with closing(Database(folder, read_only=True)) as database:
        if database.loss:
            say(database.loss, err=True)
        yield todos, settings, database
