"""The `search` command, which finds past turns and todos by their text."""

import click

from paseo_ops.cli.output import say, say_json, say_table
from paseo_ops.cli.stored import stored_data
from paseo_ops.fleet.search import Hit, todo_hits, turn_hits
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn
from paseo_ops.words import shortened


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
        say_json([_record(hit) for hit in hits[:limit]])
    elif hits:
        say_table([_row(hit) for hit in hits[:limit]])
    else:
        say("No turn or todo has all of those words.", err=True)
    if len(hits) > limit:
        say("There are older hits. Add a word, or raise --limit.", err=True)


def _row(hit: Hit) -> tuple[str, ...]:
    key = hit.found.agent_id if isinstance(hit.found, Turn) else hit.found.id
    return f"{hit.at.astimezone():%Y-%m-%d %H:%M}", key, shortened(hit.title, 40), hit.part, hit.passage


def _record(hit: Hit) -> dict[str, object]:
    found = hit.found
    ids = {"agent_id": found.agent_id, "turn": found.id} if isinstance(found, Turn) else {"todo_id": found.id}
    return {**ids, "title": hit.title, "at": hit.at.isoformat(), "part": hit.part, "passage": hit.passage}
