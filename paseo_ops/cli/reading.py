"""The `report`, `search` and `export` commands. They only read the data folder, so a server may be running."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import click

from paseo_ops import clock
from paseo_ops.cli.output import say, say_json, say_table
from paseo_ops.config import Config
from paseo_ops.fleet.search import Hit, todo_hits, turn_hits
from paseo_ops.report.model import Period
from paseo_ops.report.text import as_csv, as_markdown
from paseo_ops.storage.database import Database
from paseo_ops.storage.folder import StorageError
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.store import TodoStore
from paseo_ops.todos.transfer import Transfer
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn
from paseo_ops.words import shortened


@contextmanager
def stored_data() -> Iterator[tuple[TodoStore, SettingsStore, Database]]:
    """Opens the stores. Damaged todos are an error. Damaged settings or history use their copy, with a warning."""
    folder = Config().existing_data_dir()
    if (todos := TodoStore(folder)).damage:
        raise StorageError(todos.damage)
    if damage := (settings := SettingsStore(folder)).damage:
        with suppress(StorageError):
            settings.read_last_good()
        used = "lacks the settings" if settings.damage else "uses that copy"
        say(f"{damage} This output {used}.", err=True)
    with closing(Database(folder, read_only=True)) as database:
        if database.loss:
            say(database.loss, err=True)
        yield todos, settings, database


@click.command()
@click.option(
    "--from", "first", metavar="DATE", help="The first day, as 2026-03-01. Six days before the last if unset."
)
@click.option("--to", "last", metavar="DATE", help="The last day. Today if unset.")
@click.option("--csv", is_flag=True, help="Print a row for each todo instead of Markdown.")
def report(first: str | None, last: str | None, csv: bool) -> None:
    """Print what a period delivered and cost. It works beside a running server."""
    period = Period.read(first, last, clock.now())
    from paseo_ops.actions.branches import with_current_branches
    from paseo_ops.report.build import build  # Imported late, so that `--help` does not load pandas.

    with stored_data() as (todos, settings, database):
        made = build(database, with_current_branches(todos.items, settings.current).values(), period, clock.now())
    click.echo(as_csv(made, settings.current.jira_projects) if csv else as_markdown(made), nl=False)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option("--limit", type=click.IntRange(1, 1_000), default=20, show_default=True, help="The most hits to print.")
@click.option("--json", "as_json", is_flag=True, help="Print them as JSON.")
def search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find prompts, replies, errors and todos by their text, newest first."""
    text = " ".join(words)
    with stored_data() as (todos, _, database):
        hits = turn_hits(Journal(database), text, limit + 1) + todo_hits(todos.items.values(), text, limit + 1)
    hits.sort(key=lambda hit: hit.at, reverse=True)
    if as_json:
        say_json([_hit_record(hit) for hit in hits[:limit]])
    elif hits:
        say_table([_hit_row(hit) for hit in hits[:limit]])
    else:
        say("No turn or todo has all of those words.", err=True)
    if len(hits) > limit:
        say("There are older hits. Add a word, or raise --limit.", err=True)


def _hit_row(hit: Hit) -> tuple[str, ...]:
    key = hit.found.agent_id if isinstance(hit.found, Turn) else hit.found.id
    return f"{hit.at.astimezone():%Y-%m-%d %H:%M}", key, shortened(hit.title, 40), hit.part, hit.passage


def _hit_record(hit: Hit) -> dict[str, object]:
    found = hit.found
    ids = {"agent_id": found.agent_id, "turn": found.id} if isinstance(found, Turn) else {"todo_id": found.id}
    return {**ids, "title": hit.title, "at": hit.at.isoformat(), "part": hit.part, "passage": hit.passage}


@click.command()
def export() -> None:
    """Print all todos as JSON."""
    with stored_data() as (todos, settings, database):
        say_json(Transfer(todos, settings, Cards(database), Journal(database)).export())
