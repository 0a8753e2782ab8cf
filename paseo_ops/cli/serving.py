"""Serving the app, for real or as a demo."""

import os
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path

import click

PASS_FLAGS_ON = {"ignore_unknown_options": True}


@click.command(context_settings=PASS_FLAGS_ON)
@click.argument("flags", nargs=-1, metavar="[STREAMLIT FLAGS]")
def demo(flags: tuple[str, ...]) -> None:
    """Serve the app with a simulated daemon. It touches nothing real."""
    from paseo_ops.demo.stage import staged  # Only this command ever loads the simulator.

    for name in [name for name in os.environ if name.upper().startswith("PASEO_")]:
        del os.environ[name]
    with staged() as variables:
        os.environ.update(variables)
        serve(flags)


def serve(flags: Sequence[str]) -> None:
    """Runs `python -m streamlit run` in this process, which may also hold the demo's simulator."""
    package = Path(__file__).parents[1]
    installed = package / "_app" / "app.py"
    sys.argv = ["streamlit", "run", str(installed if installed.exists() else package.parent / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")
