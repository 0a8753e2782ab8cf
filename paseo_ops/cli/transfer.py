"""Moving todos in and out: `import` and `export`."""

import json
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from paseo_ops.config import Config
from paseo_ops.errors import Refusal
from paseo_ops.storage import folder
from paseo_ops.storage.database import Database
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.store import TodoStore
from paseo_ops.todos.transfer import Transfer, plugin_file
from paseo_ops.turns.journal import Journal


@click.command("import")
@click.argument("file", required=False, type=click.Path(path_type=Path))
def import_(file: Path | None) -> None:
    """Add the todos of an export, or of the Agent Todos plugin. Stop the server first."""
    config = Config()
    with folder.locked(config.data_dir), _transfer(config) as transfer:
        result = transfer.import_file(file or plugin_file(config.paseo_home), config.paseo_home)
    click.echo(result)
    sys.exit(bool(result.problems))


@click.command()
def export() -> None:
    """Print all todos as JSON. It works beside a running server."""
    config = Config()
    if not config.data_dir.is_dir():
        raise Refusal(f"There is no data folder at {config.data_dir}. Check PASEO_OPS_DATA_DIR and PASEO_HOME.")
    with _transfer(config) as transfer:
        click.echo(json.dumps(transfer.export(), indent=2))


@contextmanager
def _transfer(config: Config) -> Iterator[Transfer]:
    with closing(Database(config.data_dir)) as database:
        yield Transfer(TodoStore(config.data_dir), SettingsStore(config.data_dir), Cards(database), Journal(database))
