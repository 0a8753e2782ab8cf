"""The `doctor` command. Its output is meant for bug reports, so it holds no secret, title or account name."""

import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

import click

from paseo_ops.cli.output import say
from paseo_ops.config import Config

_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


@click.command()
def doctor() -> None:
    """Check the daemon, this host, the data folder, Google and the peers. It changes nothing."""
    from paseo_ops.cli import diagnostics  # Imported late: it loads most of the app.

    system = f"Python {platform.python_version()}, {platform.system()} {platform.release()}"
    say(f"paseo-ops {version('paseo-ops')}, Streamlit {version('streamlit')}, {system}")
    failed = False
    for finding in diagnostics.run(Config()):
        say(f"{finding.verdict:<5} {finding.subject:<15} {_anonymous(finding.text)}")
        failed |= finding.verdict == "FAIL"
    if failed:
        say("Mend what is marked FAIL, from the top.", err=True)
        sys.exit(1)


def _anonymous(text: str) -> str:
    text = re.sub(rf"(?<![\w/]){re.escape(str(Path.home()))}(?![\w-])", "~", " ".join(text.split()))
    return _EMAIL.sub("ACCOUNT", text)
