"""The `google-login` command, which stores credentials for Google Tasks."""

import sys
from pathlib import Path

import click

from paseo_ops.config import Config
from paseo_ops.storage import folder
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.google.credentials import own_file

PROMPT = """\
Open this in a browser, and allow access to Tasks:

{url}

If that browser is on another machine, first forward the port of its redirect_uri: ssh -L PORT:127.0.0.1:PORT THIS_HOST
"""


@click.command("google-login")
@click.argument("client_file", type=click.Path(path_type=Path))
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="Where Google's answer comes back. Any, if 0.")
def google_login(client_file: Path, port: int) -> None:
    """Sign in to Google Tasks, with the JSON file of an OAuth client of the type Desktop app."""
    from paseo_ops.todos.google.sign_in import sign_in  # It is slow to import, and --help imports this file.

    data_dir = Config().data_dir
    folder.create(data_dir)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]  # In a pipe too, the address shows at once.
    folder.write_atomically(own_file(data_dir), sign_in(client_file, port, PROMPT))
    click.echo(f"Signed in. The credentials are in {own_file(data_dir)}, which only you can read.")
    empty = "empty the Credentials file box, then " if SettingsStore(data_dir).current.google_credentials else ""
    click.echo(f"In Settings, under Google Tasks, {empty}press Show the account's lists and pick one.")
