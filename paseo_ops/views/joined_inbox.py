"""The Inbox's lists, with other hosts' items among this one's."""

from collections.abc import Iterable
from dataclasses import replace
from heapq import merge
from itertools import islice
from typing import NamedTuple

from paseo_ops.clock import EPOCH
from paseo_ops.fleet.deliveries import to_review
from paseo_ops.fleet.hosts import PeerItem, elsewhere, other_hosts
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.peers.peer import Peer
from paseo_ops.views import inbox_view, stall_notes
from paseo_ops.views.hosts_view import host_name
from paseo_ops.views.inbox_view import EVERYTHING, GROUPS, InboxQuery, filtered_inbox
from paseo_ops.views.memory_alerts import LOW_MEMORY
from paseo_ops.views.rows import Badge, Button, Row, Tile, link
from paseo_ops.words import counted, has_terms, shortened

BADGES = {kind: group.badge for group in GROUPS.values() for kind in group.kinds}
BADGES |= {"memory": LOW_MEMORY, **stall_notes.BADGES}
OTHER_KIND = Badge("Needs you", "orange", "priority_high")
"""The badge for any other kind of item, including one that only a newer peer knows."""


class Listing(NamedTuple):
    rows: list[Row]
    more: int


@derived
def tiles(fleet: Fleet, query: InboxQuery = EVERYTHING) -> list[Tile]:
    there = elsewhere(fleet)
    items = _wanted([*there.needs, *there.results], replace(query, groups=frozenset()))
    return inbox_view.inbox_tiles(fleet, query, tuple(item.entry.kind for item in items))


@derived
def needs(fleet: Fleet, limit: int, query: InboxQuery = EVERYTHING) -> Listing:
    there = elsewhere(fleet)
    items, own = _wanted(there.needs, query), inbox_view.need_rows(fleet, limit, query)
    rows = list(islice(merge(own, map(_row, items), key=lambda row: row.at or EPOCH), limit))
    more = len(filtered_inbox(fleet, query).needs) + len(items) - len(rows)
    if query == EVERYTHING and not more:
        rows += [
            Row(f"{peer.url} more", f"{count:,} more on {host_name(peer)}", buttons=_open(peer, f"{peer.url}/"))
            for peer, count in there.unlisted
        ]
    return Listing(rows, more)


@derived
def results(fleet: Fleet, limit: int, query: InboxQuery = EVERYTHING) -> Listing:
    items, own = _wanted(elsewhere(fleet).results, query), inbox_view.result_rows(fleet, limit, query)
    rows = list(islice(merge(own, map(_row, items), key=lambda row: row.at or EPOCH, reverse=True), limit))
    return Listing(rows, len(filtered_inbox(fleet, query).results) + len(items) - len(rows))


def to_review_count(fleet: Fleet) -> int:
    return len(to_review(fleet)) + sum(peer.to_review for peer in other_hosts(fleet))


def reviews_elsewhere(fleet: Fleet, query: InboxQuery) -> list[Row]:
    """One row for each peer with deliveries to review, since only that host can read their branches."""
    peers = other_hosts(fleet) if query.admits("to_review") and not (query.project or query.search) else ()
    return [
        Row(
            f"{peer.url} review",
            f"{counted(peer.to_review, 'delivery', 'deliveries')} on {host_name(peer)}",
            buttons=_open(peer, f"{peer.url}/"),
        )
        for peer in peers
        if peer.to_review
    ]


def _wanted(items: Iterable[PeerItem], query: InboxQuery) -> list[PeerItem]:
    """The peers' items that match the query. A project is a local directory, so choosing one excludes them all."""
    terms = query.search.casefold().split()
    return [
        item
        for item in (() if query.project else items)
        if query.admits(item.entry.kind)
        and has_terms(terms, f"{item.entry.title} {item.entry.workspace or ''} {item.peer.name}")
    ]


def _row(item: PeerItem) -> Row:
    peer, entry = item
    return Row(
        f"{peer.url} {entry.id}",
        entry.title,
        BADGES.get(entry.kind, OTHER_KIND),
        (f"on {host_name(peer)}", *filter(None, [entry.workspace])),
        at=entry.since,
        buttons=_open(peer, entry.link),
    )


def _open(peer: Peer, href: str) -> tuple[Button, ...]:
    return link(f"Open on {shortened(host_name(peer), 24)}", href, True)
