"""Who needs a person on the other hosts. Notifications and metrics leave these out: each host gives its own."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from paseo_ops.fleet.inbox import InboxItem, inbox
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.peers.peer import Peer, PeerState
from paseo_ops.peers.status import InboxEntry, Status


class PeerItem(NamedTuple):
    peer: Peer
    entry: InboxEntry


@dataclass(frozen=True)
class Elsewhere:
    needs: list[PeerItem]
    """Longest wait first."""
    results: list[PeerItem]
    """Newest first."""
    unlisted: list[tuple[Peer, int]]
    """For each peer, how many more items need a person than its status lists."""
    unknown: list[Peer]
    """Peers that are offline or have lost their daemon. Their last items may be stale, so are not counted."""

    @property
    def count(self) -> int:
        return len(self.needs) + sum(count for _, count in self.unlisted)


@derived
def other_hosts(fleet: Fleet) -> list[Peer]:
    """The peers without duplicates and without this host, so that every host can be given the same list."""
    found: dict[str, Peer] = {}
    for peer in fleet.peers:
        key = peer.status.boot_id if peer.status else peer.url
        if key != fleet.boot_id and (key not in found or peer.state == PeerState.ONLINE):
            found[key] = peer
    return list(found.values())


@derived
def elsewhere(fleet: Fleet) -> Elsewhere:
    hosts = other_hosts(fleet)
    current = [(peer, peer.status) for peer in hosts if peer.is_current and peer.status]
    local = inbox(fleet)
    needs = _without_duplicates(fleet, local.needs, current, lambda status: status.inbox)
    results = _without_duplicates(fleet, local.results, current, lambda status: status.results)
    beyond = ((peer, (status.counts.needs or 0) - len(status.inbox)) for peer, status in current)
    return Elsewhere(
        sorted(needs, key=lambda item: item.entry.since),
        sorted(results, key=lambda item: item.entry.since, reverse=True),
        [(peer, count) for peer, count in beyond if count > 0],
        [peer for peer in hosts if not peer.is_current],
    )


def _without_duplicates(
    fleet: Fleet,
    own: Iterable[InboxItem],
    peers: Iterable[tuple[Peer, Status]],
    entries: Callable[[Status], Iterable[InboxEntry]],
) -> Iterator[PeerItem]:
    """The peers' Inbox entries without duplicates: two servers can watch one daemon, one through a tunnel."""
    server = fleet.daemon.server
    known = {(server.server_id, item.id) for item in own} if server else set()
    for peer, status in peers:
        for entry in entries(status):
            if (key := (status.daemon.id or status.boot_id, entry.id)) not in known:
                known.add(key)
                yield PeerItem(peer, entry)
