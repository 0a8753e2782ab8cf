"""The `paseo-ops` command."""

import atexit
import gc
import logging
import sys
from pkgutil import resolve_name

import click

from paseo_ops.cli.serving import serve
from paseo_ops.errors import OpsError
from paseo_ops.words import escape_controls

COMMANDS = {
    "add": "todos:add",
    "demo": "serving:demo",
    "doctor": "doctor:doctor",
    "export": "reading:export",
    "google-login": "setup:google_login",
    "import": "todos:import_",
    "list": "todos:list_",
    "project": "setup:project",
    "queue": "todos:queue",
    "report": "reading:report",
    "search": "reading:search",
    "service": "service:service",
    "status": "status:status",
}


class LazyGroup(click.Group):
    """Imports only the file of the command that runs, so none pays for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(f"{__name__}.{COMMANDS[cmd_name]}") if cmd_name in COMMANDS else None


@click.group(cls=LazyGroup, options_metavar="[STREAMLIT FLAGS]", subcommand_metavar="| COMMAND")
@click.version_option(package_name="paseo-ops")
def commands() -> None:
    """An operations console for the agents of a Paseo daemon.

    With no command it serves the app. To share it on a LAN: paseo-ops --server.address 0.0.0.0
    """


def main() -> None:
    arguments = sys.argv[1:]
    try:
        if not arguments or (arguments[0].startswith("--") and arguments[0] not in ("--help", "--version")):
            serve(arguments)
        else:
            if arguments[0] != "demo":
                _prepare_for_a_short_run()
            commands(arguments, "paseo-ops")
    except OpsError as error:
        sys.exit(escape_controls(str(error)))


def _prepare_for_a_short_run() -> None:
    logging.getLogger("paseo_ops").setLevel(logging.ERROR)  # A command says what is wrong in its own words.
    # Garbage collection of freshly imported modules would take a third of a command's time.
    gc.disable()
    atexit.register(gc.freeze)
