"""The `paseo-ops` command."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import click

from paseo_ops.config import Config
from paseo_ops.errors import OpsError, Refusal
from paseo_ops.storage import folder
from paseo_ops.storage.database import Database
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.store import TodoStore
from paseo_ops.todos.transfer import Transfer, plugin_file

PASS_FLAGS_ON = {"ignore_unknown_options": True}


@click.group(options_metavar="[STREAMLIT FLAGS]", subcommand_metavar="| COMMAND")
@click.version_option(package_name="paseo-ops")
def commands() -> None:
    """An operations console for the agents of a Paseo daemon.

    With no command it serves the app. To share it on a LAN: paseo-ops --server.address 0.0.0.0
    """


@commands.command(context_settings=PASS_FLAGS_ON)
@click.argument("flags", nargs=-1, metavar="[STREAMLIT FLAGS]")
def demo(flags: tuple[str, ...]) -> None:
    """Serve the app with a simulated daemon. It touches nothing real."""
    from paseo_ops.demo.stage import staged  # Only this command ever loads the simulator.

    for name in [name for name in os.environ if name.upper().startswith("PASEO_")]:
        del os.environ[name]
    with staged() as variables:
        os.environ.update(variables)
        serve(flags)


@commands.command("import")
@click.argument("file", required=False, type=click.Path(path_type=Path))
def import_(file: Path | None) -> None:
    """Add the todos of an export, or of the Agent Todos plugin. Stop the server first."""
    config = Config()
    with folder.locked(config.data_dir), _transfer(config) as transfer:
        result = transfer.import_file(file or plugin_file(config.paseo_home), config.paseo_home)
    click.echo(result)
    sys.exit(bool(result.problems))


@commands.command()
def export() -> None:
    """Print all todos as JSON. It works beside a running server."""
    config = Config()
    if not config.data_dir.is_dir():
        raise Refusal(f"There is no data folder at {config.data_dir}. Check PASEO_OPS_DATA_DIR and PASEO_HOME.")
    with _transfer(config) as transfer:
        click.echo(json.dumps(transfer.export(), indent=2))


def serve(flags: Sequence[str]) -> None:
    from streamlit.web.cli import main as streamlit  # It takes a second to import.

    package = Path(__file__).parent
    installed = package / "_app" / "app.py"
    streamlit(["run", str(installed if installed.exists() else package.parent / "app.py"), *flags], "paseo-ops")


def main() -> None:
    arguments = sys.argv[1:]
    try:
        if not arguments or (arguments[0].startswith("--") and arguments[0] not in ("--help", "--version")):
            serve(arguments)
        else:
            commands(arguments, "paseo-ops")
    except OpsError as error:
        sys.exit(str(error))


@contextmanager
def _transfer(config: Config) -> Iterator[Transfer]:
    with closing(Database(config.data_dir)) as database:
        yield Transfer(TodoStore(config.data_dir), SettingsStore(config.data_dir), Cards(database))
