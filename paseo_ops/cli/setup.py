"""The `project` and `google-login` commands, which set paseo-ops up."""

import os
import sys
from pathlib import Path

import click

from paseo_ops.actions.settings import describe_project, find_project
from paseo_ops.cli.api_client import call
from paseo_ops.cli.output import say
from paseo_ops.config import Config
from paseo_ops.errors import Refusal
from paseo_ops.storage import folder
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.google.credentials import own_file
from paseo_ops.web.api.inputs import BadField

SIGN_IN_PROMPT = """\
Open this in a browser, and allow access to Tasks:

{url}

If that browser is on another machine, first forward the port of its redirect_uri: ssh -L PORT:127.0.0.1:PORT THIS_HOST
"""


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--base", metavar="BRANCH", help="The branch that todos start from and merge into. Empty for the default."
)
@click.option("--check", metavar="COMMAND", help="The command that says whether the work is sound. Empty for none.")
@click.option("--check-minutes", type=int, metavar="N", help="The check's time limit.")
def project(directory: Path, **options: str | int | None) -> None:
    """Show the settings of the git repository at DIR, or change them."""
    repository = find_project(str(directory))
    if changes := {name: value for name, value in options.items() if value is not None}:
        if "PASEO_AGENT_ID" in os.environ:
            raise Refusal("An agent cannot change a project's settings, which judge its own work. Run this yourself.")
        try:
            call("POST", "project", {"directory": str(repository.directory), **changes})
        except BadField as fault:
            raise Refusal(fault.cause) from None
    store = SettingsStore(Config().data_dir)
    if store.damage:
        raise Refusal(store.damage)
    say("\n".join(describe_project(repository, store.current.project(str(repository.directory)))))


@click.command("google-login")
@click.argument("client_file", type=click.Path(path_type=Path))
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="Where Google's answer comes back. Any, if 0.")
def google_login(client_file: Path, port: int) -> None:
    """Sign in to Google Tasks, with the JSON file of an OAuth client of the type Desktop app."""
    from paseo_ops.todos.google.sign_in import sign_in  # Imported late: Google's libraries are slow to load.

    data_dir = Config().data_dir
    folder.create(data_dir)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]  # In a pipe too, the address shows at once.
    folder.write_atomically(own_file(data_dir), sign_in(client_file, port, SIGN_IN_PROMPT))
    click.echo(f"Signed in. The credentials are in {own_file(data_dir)}, which only you can read.")
    empty = "empty the Credentials file box, then " if SettingsStore(data_dir).current.google_credentials else ""
    click.echo(f"In Settings, under Google Tasks, {empty}press Show the account's lists and pick one.")
