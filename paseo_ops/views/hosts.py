"""The Hosts page."""

from paseo_ops.crew.state import State
from paseo_ops.fleet.hosts import other_hosts, own_status, peer_inbox
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.peers.model import Peer, PeerState, Status
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Badge, Board, Link, Note, Row, link
from paseo_ops.views.sidebar import address
from paseo_ops.words import counted, escape_controls, shortened, size

BADGES = {
    PeerState.CONNECTING: Badge("Connecting", "gray", "more_horiz"),
    PeerState.ONLINE: Badge("Online", "green", "dns"),
    PeerState.OFFLINE: Badge("Offline", "red", "cloud_off"),
    PeerState.REFUSING: Badge("Refusing the token", "red", "key_off"),
    PeerState.TOO_OLD: Badge("Too old", "orange", "update"),
    PeerState.UNREADABLE: Badge("Unreadable reply", "red", "error"),
}
NO_DAEMON = Badge("No daemon", "orange", "link_off")
HOSTS_NAMED = 5


@derived
def host_rows(fleet: Fleet) -> list[Row]:
    """This host, then the others as PASEO_OPS_PEERS lists them, so that none moves when its state changes."""
    own = own_status(fleet, "", False)
    badge = BADGES[PeerState.ONLINE] if own.daemon.connected else NO_DAEMON
    here = Row("here", own.host, badge, ("this host", *_facts(own)), figure=_needs(own))
    return [here, *map(_peer_row, other_hosts(fleet))]


def _peer_row(peer: Peer) -> Row:
    online, status = peer.state == PeerState.ONLINE, peer.status
    badge = _badge(peer)
    notes = [Note(peer.trouble, badge.tone)] if peer.trouble else []
    if status and not online:
        notes.append(Note(f"Its last data: {', '.join(filter(None, [_needs(status), *_facts(status)])) or 'none'}."))
    return Row(
        peer.url,
        host_name(peer),
        badge,
        (peer.url.partition("://")[2], *(_facts(status) if online else ())) if status else (),
        at=None if online else peer.heard_at,
        at_label="" if online else "last heard",
        figure=_needs(status) if status and online else "",
        notes=tuple(notes),
        buttons=link("Open", f"{peer.url}/", True),
    )


def _badge(peer: Peer) -> Badge:
    return NO_DAEMON if peer.state == PeerState.ONLINE and not peer.is_current else BADGES[peer.state]


def _needs(status: Status) -> str:
    return "" if status.counts.needs is None else counted(status.counts.needs, "needs you", "need you")


def _facts(status: Status) -> tuple[str, ...]:
    agents, memory, facts = status.counts.agents, status.memory, []
    if agents is not None:
        facts.append(f"{counted(sum(agents.values()), 'agent')}, {agents.get(State.WORKING, 0):,} working")
    if memory:
        facts.append(f"agents hold {size(memory.held_bytes)}")
        facts.append(f"{size(memory.headroom_bytes)} of {size(memory.total_bytes)} free")
    return (*facts, *([] if memory else ["memory unknown"]))


def host_name(peer: Peer) -> str:
    return shortened(escape_controls(peer.name), 60)


def unknown_hosts(fleet: Fleet) -> str:
    """A notice that names the hosts whose items are missing from the Inbox, or empty if there are none."""
    peers = peer_inbox(fleet).unknown
    named = [f"{host_name(peer)} ({_badge(peer).label.lower()})" for peer in peers[:HOSTS_NAMED]]
    rest = [f"{len(peers) - HOSTS_NAMED} more"] * (len(peers) > HOSTS_NAMED)
    return f"Who needs you is unknown on {', '.join(named + rest)}. Hosts says why." if peers else ""


@live()
def hosts(context: Context) -> Board:
    return Board(
        host_rows(context.fleet), links=[Link("Add another host", address("settings", section="Sharing"), "add")]
    )
