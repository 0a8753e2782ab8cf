"""The `add`, `queue`, `list` and `import` commands."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from paseo_ops.cli.api_client import call
from paseo_ops.cli.output import say, say_json, say_table
from paseo_ops.config import Config
from paseo_ops.daemon.provider import FULL_ACCESS
from paseo_ops.errors import Refusal
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.launch_options import MODE_MAY_ASK, UNATTENDED
from paseo_ops.todos.transfer import plugin_file
from paseo_ops.web.api.inputs import MAX_PAGE_SIZE, BadField
from paseo_ops.words import as_directory

MAX_INPUT_BYTES = 2_000_000
_OPTIONS = (
    click.option("--project", metavar="DIR", help="The directory that its agent works in."),
    click.option("--after", metavar="ID", multiple=True, help="A todo that must be done first. It can be repeated."),
    click.option("--queue", "--preset", "queue", metavar="PRESET", help="Queue it with the preset of this name."),
    click.option("--worktree", is_flag=True, help="With --queue: work in a new git worktree."),
    click.option("--start-now", is_flag=True, help="With --queue: start work at once, with no briefing first."),
    click.option("--unattended", is_flag=True, help=f"With --queue: {UNATTENDED}"),
)


def _with_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("text", nargs=-1, required=True, metavar="TEXT")
@_with_options
def add(text: tuple[str, ...], **options: Any) -> None:
    """Add a todo, or with - a list from standard input. It prints the new ids."""
    added = _submit("todos", {"text": _standard_input() if text == ("-",) else " ".join(text), **options})
    say("\n".join(added["ids"]))
    if added["skipped"]:
        say(added["skipped"], err=True)


@click.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@_with_options
def queue(ids: tuple[str, ...], **options: Any) -> None:
    """Queue todos that exist, in this order. `paseo-ops list` shows their ids."""
    say(_submit("queue", {"ids": list(ids), **options})["message"])


def _submit(route: str, fields: dict[str, Any]) -> Any:
    try:
        reply = call("POST", route, fields | {"project": _directory(fields["project"]), "after": [*fields["after"]]})
    except BadField as fault:
        option = "" if fault.field in ("text", "ids", "body") else f"--{fault.field.replace('_', '-')}: "
        raise Refusal(option + fault.cause) from None
    if fields["unattended"]:
        presets = SettingsStore(Config().data_dir).current.presets
        if not any(each.label == fields["queue"].strip() and each.mode in FULL_ACCESS for each in presets):
            say(MODE_MAY_ASK, err=True)
    return reply


@click.command("list")
@click.option("--all", "with_done", is_flag=True, help="Those that are done too.")
@click.option("--json", "as_json", is_flag=True, help="Print them as the API gives them.")
def list_(with_done: bool, as_json: bool) -> None:
    """List the todos that are not done, or wait for a review: id, status, title, and any landing and check."""
    query: dict[str, object] = {"limit": MAX_PAGE_SIZE} | ({} if with_done else {"unfinished": True})
    todos = (page := call("GET", "todos", query))["todos"]
    while page["next_cursor"]:
        todos += (page := call("GET", "todos", query | {"cursor": page["next_cursor"]}))["todos"]
    if as_json:
        say_json(todos)
    elif todos:
        say_table([(todo["id"], todo["status"], todo["title"], _evidence(todo["run"] or {})) for todo in todos])
    else:
        say("No todo is open. Add one with: paseo-ops add TEXT", err=True)


def _evidence(run: dict[str, Any]) -> str:
    return ", ".join(filter(None, (run.get("landing"), run.get("check") and f"check {run['check']}")))


def _standard_input() -> str:
    if len(data := sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)) > MAX_INPUT_BYTES:
        raise Refusal(f"The list is over the limit of {MAX_INPUT_BYTES // 10**6} MB.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refusal(f"Line {line} of the list is not UTF-8. Save it in that encoding.") from None


def _directory(typed: str | None) -> str | None:
    """The absolute path of `--project`. One typed as absolute need not exist: the daemon may be on another host."""
    if not typed:
        return None
    expanded = as_directory(typed)
    if not (os.path.isabs(expanded) or os.path.isdir(expanded)):  # noqa: PTH112, PTH117
        raise Refusal(f"--project: There is no directory {typed} here.")
    return os.path.abspath(expanded)  # noqa: PTH100 (`Path.resolve` would follow links, and name another project)


@click.command("import")
@click.argument("file", required=False, type=click.Path(path_type=Path))
def import_(file: Path | None) -> None:
    """Add the todos of an export, or of the Agent Todos plugin."""
    try:
        with _readable_by_a_server(file or plugin_file(Config().paseo_home)) as path:
            result = call("POST", "import", {"file": str(path)})
    except BadField as fault:
        raise Refusal(fault.cause) from None
    say(result["message"])
    sys.exit(bool(result["problems"]))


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
