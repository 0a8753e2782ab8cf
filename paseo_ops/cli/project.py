"""The `project` command, which shows or changes a project's base branch and check."""

import os
from pathlib import Path

import click

from paseo_ops.actions.settings import describe_project, find_project
from paseo_ops.cli.api_client import PROJECT, call
from paseo_ops.cli.output import say
from paseo_ops.config import Config
from paseo_ops.errors import Refusal
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.web.api.inputs import BadField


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
            call(PROJECT, {"directory": str(repository.directory), **changes})
        except BadField as fault:
            raise Refusal(fault.cause) from None
    store = SettingsStore(Config().data_dir)
    if store.damage:
        raise Refusal(store.damage)
    say("\n".join(describe_project(repository, store.current.project(str(repository.directory)))))
