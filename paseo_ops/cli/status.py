"""The `status` command, which says who needs a person, here and on the peers."""

from collections.abc import Iterable

import click
import humanize

from paseo_ops import clock
from paseo_ops.cli.api_client import call
from paseo_ops.cli.output import say, say_json, say_table
from paseo_ops.peers.model import InboxEntry, JoinedStatus
from paseo_ops.words import counted, shortened, size


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print it as the API gives it.")
def status(as_json: bool) -> None:
    """Say who needs you, here and on the peers."""
    document = call("GET", "status", {"peers": True})
    if as_json:
        say_json(document)
        return
    here = JoinedStatus.model_validate(document)
    if here.counts.needs is None:
        say(f"{here.host}: unknown, with no connection to the Paseo daemon. {here.daemon.problem or ''}".rstrip())
    else:
        say(f"{here.host}: {_needs(here.counts.needs, here.counts.to_review or 0)}")
        _list(here.inbox, here.counts.needs)
        say(_figures(here))
    for peer in here.peers:
        if peer.needs is None:
            heard = f" Last heard {humanize.naturaldelta(clock.now() - peer.heard_at)} ago." if peer.heard_at else ""
            say(f"\n{peer.host}: unknown. {peer.problem or 'It has not answered yet.'}{heard}")
        else:
            say(f"\n{peer.host}: {_needs(peer.needs, peer.to_review)}")
            _list(peer.inbox, peer.needs)


def _needs(count: int, to_review: int) -> str:
    needs = f"{counted(count, 'item needs', 'items need')} you" if count else ""
    reviews = f"{counted(to_review, 'delivery waits', 'deliveries wait')} for your review" if to_review else ""
    return f"{', and '.join(filter(None, (needs, reviews))) or 'nobody needs you'}."


def _list(entries: Iterable[InboxEntry], count: int) -> None:
    rows = [
        (
            each.kind.replace("_", " "),
            humanize.naturaldelta(clock.now() - each.since),
            shortened(each.title, 50),
            shortened(each.request or "", 60),
            each.link if "://" in each.link else "",
        )
        for each in entries
    ]
    say_table(rows)
    if count > len(rows):
        say(f"And {count - len(rows):,} more.")


def _figures(here: JoinedStatus) -> str:
    agents, todos, memory = here.counts.agents or {}, here.counts.todos or {}, here.memory
    parts = [
        counted(sum(agents.values()), "agent"),
        f"{agents.get('working', 0):,} working",
        counted(here.counts.results or 0, "unread result"),
        f"{counted(todos.get('queued', 0), 'todo')} queued",
    ]
    return ", ".join(parts + ([f"{size(memory.headroom_bytes)} free"] if memory else [])) + "."
