"""This host's status, for the API and the command line, and who needs a person on the other hosts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import NamedTuple
from urllib.parse import urlencode

from paseo_ops.crew.state import State
from paseo_ops.fleet.deliveries import to_review
from paseo_ops.fleet.inbox import InboxItem, inbox
from paseo_ops.fleet.memory import memory_usage
from paseo_ops.fleet.progress import TODO_STATUSES, todo_counts
from paseo_ops.fleet.queue import stuck
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.memory.model import Sample
from paseo_ops.peers.model import (
    ITEMS_LISTED,
    Counts,
    DaemonStatus,
    InboxEntry,
    JoinedStatus,
    MemoryStatus,
    Peer,
    PeerState,
    PeerStatus,
    Status,
)


class PeerItem(NamedTuple):
    peer: Peer
    entry: InboxEntry


@dataclass(frozen=True)
class PeerInbox:
    """The other hosts' Inbox items. Notifications and metrics leave these out: each host gives its own."""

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
def peer_inbox(fleet: Fleet) -> PeerInbox:
    hosts = other_hosts(fleet)
    current = [(peer, peer.status) for peer in hosts if peer.is_current and peer.status]
    local = inbox(fleet)
    needs = _without_duplicates(fleet, local.needs, current, lambda status: status.inbox)
    results = _without_duplicates(fleet, local.results, current, lambda status: status.results)
    beyond = ((peer, (status.counts.needs or 0) - len(status.inbox)) for peer, status in current)
    return PeerInbox(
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


@cache
def own_version() -> str:
    return version("paseo-ops")


def agent_page(agent_id: str) -> str:
    return f"/agent?{urlencode({'id': agent_id})}"


def todo_page(todo_id: str) -> str:
    return f"/todos?{urlencode({'todo': todo_id})}"


@derived
def own_status(fleet: Fleet, url: str, with_requests: bool) -> Status:
    """This host's status document. Its links start with `url`."""
    daemon, server, local, sample = fleet.daemon, fleet.daemon.server, inbox(fleet), fleet.sample
    states, todos = Counter(fleet.states.values()), todo_counts(fleet)
    of_agents = {
        "needs": len(local.needs),
        "results": len(local.results),
        "to_review": len(to_review(fleet)),
        "agents": {state.value: states[state] for state in State},
    }
    return Status(
        host=fleet.host_name,
        boot_id=fleet.boot_id,
        version=own_version(),
        daemon=DaemonStatus(
            connected=daemon.connected,
            id=server.server_id if server else None,
            version=server.version if server else None,
            problem=daemon.problem,
        ),
        counts=Counts.model_validate(
            {"todos": {each: todos[each] for each in TODO_STATUSES}} | (of_agents if daemon.connected else {})
        ),
        memory=sample and _memory_status(fleet, sample),
        inbox=tuple(_entry(fleet, item, url, with_requests) for item in local.needs[:ITEMS_LISTED]),
        results=tuple(_entry(fleet, item, url, with_requests) for item in local.results[:ITEMS_LISTED]),
    )


def _memory_status(fleet: Fleet, sample: Sample) -> MemoryStatus:
    held, host = memory_usage(fleet).figures.size, sample.host
    return MemoryStatus(held_bytes=held, headroom_bytes=host.headroom, total_bytes=host.total, sampled_at=sample.at)


def joined_status(fleet: Fleet, url: str, with_requests: bool) -> JoinedStatus:
    there = peer_inbox(fleet)
    unlisted = {peer.url: count for peer, count in there.unlisted}
    peers = []
    for peer in other_hosts(fleet):
        entries = tuple(item.entry for item in there.needs if item.peer is peer)
        peers.append(
            PeerStatus(
                host=peer.name,
                url=peer.url,
                state=peer.state,
                problem=peer.trouble,
                heard_at=peer.heard_at,
                needs=len(entries) + unlisted.get(peer.url, 0) if peer.is_current else None,
                to_review=peer.to_review,
                inbox=entries,
            )
        )
    return JoinedStatus(**dict(own_status(fleet, url, with_requests)), peers=tuple(peers))


def _entry(fleet: Fleet, item: InboxItem, url: str, with_requests: bool) -> InboxEntry:
    if item.todo:
        title, page = item.todo.title, todo_page(item.todo.id)
    elif item.agent:
        title, page = item.agent.name, agent_page(item.agent.id)
    elif held := stuck(fleet) if item.kind == "queue" else None:
        title, page = f"The queue cannot move. {held.cause}", "/todos"
    else:
        title, page = "Free memory is under the floor", "/memory"
    return InboxEntry(
        id=item.id,
        kind=item.kind,
        title=title,
        since=item.since,
        workspace=fleet.workspace_label(item.agent.workspace_id) if item.agent else None,
        link=url + page,
        request=item.request.summary if item.request and with_requests else None,
    )
