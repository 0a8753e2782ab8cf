"""Moving todos in and out: `import` and `export`."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from paseo_ops.cli.api_client import IMPORT, call
from paseo_ops.cli.output import say, say_json
from paseo_ops.cli.stored import stored_data
from paseo_ops.config import Config
from paseo_ops.errors import Refusal
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.transfer import Transfer, plugin_file
from paseo_ops.turns.journal import Journal
from paseo_ops.web.api.inputs import BadField


@click.command("import")
@click.argument("file", required=False, type=click.Path(path_type=Path))
def import_(file: Path | None) -> None:
    """Add the todos of an export, or of the Agent Todos plugin."""
    try:
        with _readable_by_a_server(file or plugin_file(Config().paseo_home)) as path:
            result = call(IMPORT, {"file": str(path)})
    except BadField as fault:
        raise Refusal(fault.cause) from None
    say(result["message"])
    sys.exit(bool(result["problems"]))


@click.command()
def export() -> None:
    """Print all todos as JSON."""
    with stored_data() as (todos, settings, database):
        say_json(Transfer(todos, settings, Cards(database), Journal(database)).export())


@contextmanager
def _readable_by_a_server(file: Path) -> Iterator[Path]:
    """A path that the server can read. A pipe or a nameless file, as /dev/stdin can be, is copied first."""
    with ExitStack() as stack:
        try:
            source = stack.enter_context(file.open("rb"))
            if file.is_fifo() or not file.resolve().exists():
                file = Path(stack.enter_context(TemporaryDirectory()), "piped.json")
                with file.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
        except OSError as error:
            raise Refusal(f"{file} cannot be read: {error.strerror}.") from None
        yield file.resolve()
