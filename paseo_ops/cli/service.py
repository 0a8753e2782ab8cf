"""The `service` command, which prints a systemd unit or a launchd file for this installation."""

import os
import plistlib
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import click
from pydantic import SecretStr

from paseo_ops.cli.serving import PASS_FLAGS_ON
from paseo_ops.config import Config, reveal
from paseo_ops.errors import Refusal
from paseo_ops.storage import folder

INHERITED = re.compile(
    r"PATH|(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CA(INFO|PATH)"
    r"|NODE_EXTRA_CA_CERTS"
)
"""What git, a project's checks and outgoing requests need from the shell, of which a service inherits nothing."""
UNIT = """\
[Unit]
Description=paseo-ops, a console for the agents of a Paseo daemon

[Service]
ExecStart={command}
{variables}
EnvironmentFile=-{secrets}
Restart=always
RestartSec=5

[Install]
WantedBy=default.target
"""
SYSTEMD_STEPS = """\
To start it now and at every boot, stop any paseo-ops that you run by hand, then:

  mkdir -p ~/.config/systemd/user
  {again} > ~/.config/systemd/user/paseo-ops.service
  systemctl --user daemon-reload
  systemctl --user enable --now paseo-ops
  loginctl enable-linger

The last line keeps it running while you are logged out. Its log: journalctl --user -u paseo-ops
"""
LAUNCHD_STEPS = """\
To start it now and at every login, stop any paseo-ops that you run by hand, then:

  mkdir -p ~/Library/LaunchAgents
  {again} > ~/Library/LaunchAgents/paseo-ops.plist
  launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/paseo-ops.plist

Its log is service.log, in the data folder.
"""


@click.command(context_settings=PASS_FLAGS_ON)
@click.argument("flags", nargs=-1, metavar="[STREAMLIT FLAGS]")
def service(flags: tuple[str, ...]) -> None:
    """Print a systemd user unit, or on macOS a launchd file, that serves with these flags and variables."""
    if sys.platform == "win32":
        raise Refusal("Windows has neither systemd nor launchd. Let Task Scheduler run paseo-ops when you log on.")
    if flags and not flags[0].startswith("--"):
        raise Refusal(f"{flags[0]} is not one of Streamlit's flags, such as --server.port 8600.")
    config, program = Config(), _program()
    secrets = config.data_dir.absolute() / "service.env"
    plain, hidden = _variables(config)
    notice = _keep_secrets(hidden, secrets)
    render, steps = (launchd_file, LAUNCHD_STEPS) if sys.platform == "darwin" else (systemd_unit, SYSTEMD_STEPS)
    click.echo(render([program, *flags], plain, secrets), nl=False)
    click.echo(f"\n{notice}\n{steps.format(again=shlex.join([program, 'service', *flags]))}", err=True, nl=False)


def systemd_unit(command: Sequence[str], variables: Mapping[str, str], secrets: Path) -> str:
    if re.search(r"['\"\\\x00-\x1f]", command[0]):  # systemd refuses these in a program's path, and not in an argument.
        command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
    # systemd expands variables in the arguments, and not in the program's path.
    words = [command[0], *(word.replace("$", "$$") for word in command[1:])]
    return UNIT.format(
        command=" ".join(map(_for_systemd, words)),
        variables="\n".join(f"Environment={_for_systemd(f'{name}={value}')}" for name, value in variables.items()),
        # systemd reads this path as a glob pattern.
        secrets=re.sub(r"[\\*?\[]", r"\\\g<0>", str(secrets)).replace("%", "%%"),
    )


def launchd_file(command: Sequence[str], variables: Mapping[str, str], secrets: Path) -> str:
    log = str(secrets.with_name("service.log"))
    job = {
        "Label": "paseo-ops",
        # launchd reads no environment file, so a shell does.
        "ProgramArguments": ["/bin/sh", "-c", 'set -a; [ -f "$0" ] && . "$0"; exec "$@"', str(secrets), *command],
        "EnvironmentVariables": dict(variables),
        "KeepAlive": True,
        "ProcessType": "Interactive",  # launchd throttles the CPU and disk of any other type, and of a job with none.
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    return plistlib.dumps(job).decode()


def _for_systemd(word: str) -> str:
    escaped = re.sub(r'[\\"]', r"\\\g<0>", word).replace("\n", r"\n").replace("%", "%%")
    return escaped if re.fullmatch(r"[\w/.=:,@+-]+", word) else f'"{escaped}"'


def _program() -> str:
    places = (Path(sys.argv[0]).absolute().parent, Path(sys.executable).parent)
    if not (found := shutil.which("paseo-ops", path=os.pathsep.join(map(str, places)))):
        raise Refusal("The paseo-ops command is not installed for this Python. Install it with pip first.")
    return found


def _variables(config: Config) -> tuple[dict[str, str], dict[str, str]]:
    """The service's environment, as plain variables and secrets. PASEO_HOME is always among them."""
    plain: dict[str, str] = {}
    secret: dict[str, str] = {}
    for name, value in config:
        if isinstance(value, SecretStr):
            secret[name.upper()] = reveal(value)
        elif name in {"paseo_home", *config.model_fields_set}:
            plain[name.upper()] = str(value.absolute() if isinstance(value, Path) else value)
    for name in filter(INHERITED.fullmatch, os.environ):
        has_password = name.lower().endswith("_proxy") and "@" in os.environ[name]
        (secret if has_password else plain)[name] = os.environ[name]
    return plain, secret


def _keep_secrets(secrets: Mapping[str, str], file: Path) -> str:
    """Writes the secrets file unless it exists, since people edit it. Its quoting suits systemd and a shell."""
    lines = {name: '{}="{}"\n'.format(name, re.sub(r'[\\"$`]', r"\\\g<0>", value)) for name, value in secrets.items()}
    try:
        kept = file.read_text("utf-8-sig", errors="replace")
    except FileNotFoundError:
        folder.create(file.parent)
        heading = '# Secrets for the paseo-ops service, as NAME="value". Restart it after a change.\n'
        folder.write_atomically(file, "".join([heading, *lines.values()]).encode(errors="surrogateescape"))
        return f"Secrets go in {file}, which only you can read." + (f" It has {', '.join(lines)}." if lines else "")
    except OSError as error:
        raise Refusal(f"{file} cannot be read: {error.strerror}.") from None
    others = ", ".join(name for name, line in lines.items() if line not in kept)
    return f"Secrets go in {file}, which was left as it is." + (f" It lacks this shell's {others}." if others else "")
