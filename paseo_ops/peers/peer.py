"""What is known of one peer."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from urllib.parse import unquote, urlsplit

from paseo_ops.errors import Refusal
from paseo_ops.peers.status import Status

MAX_PEERS = 100
FORM = "Write each as http://TOKEN@host:port, with commas between them. In a token, write a comma as %2C."
_ENTRY = re.compile(r"(?P<scheme>https?)://(?:(?P<token>.*)@)?(?P<authority>[\w.:\[\]-]+)/?", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class PeerAddress:
    url: str
    """The peer's URL without the token, so it can be shown."""
    token: str = field(default="", repr=False)


def parse_peers(text: str) -> list[PeerAddress]:
    """Parses PASEO_OPS_PEERS. Errors name an entry by position and never repeat the text, which holds tokens."""
    entries = text.replace(",", " ").split()
    if len(entries) > MAX_PEERS:
        raise Refusal(f"PASEO_OPS_PEERS lists {len(entries):,} peers, and the limit is {MAX_PEERS}. Use Prometheus.")
    peers = []
    for position, entry in enumerate(entries, 1):
        try:
            peers.append(_parse(entry))
        except ValueError:
            raise Refusal(f"Entry {position} of PASEO_OPS_PEERS is not a peer's address. {FORM}") from None
    return list({peer.url: peer for peer in peers}.values())


def _parse(entry: str) -> PeerAddress:
    # Not `urlsplit` alone: it would end a base64 token at its first slash, and take that part for the host.
    if not (match := _ENTRY.fullmatch(entry)):
        raise ValueError
    url, token = urlsplit(f"{match['scheme']}://{match['authority']}".lower()), unquote(match["token"] or "")
    if not url.hostname or url.port == 0 or not token.isprintable():
        raise ValueError
    return PeerAddress(url.geturl(), token.strip())


class PeerState(StrEnum):
    CONNECTING = "connecting"
    ONLINE = "online"
    OFFLINE = "offline"
    REFUSING = "refusing"
    TOO_OLD = "too_old"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Peer:
    url: str
    state: PeerState = PeerState.CONNECTING
    problem: str | None = None
    status: Status | None = None
    """The peer's last status, which stays while the peer is away."""
    heard_at: datetime | None = None

    @property
    def name(self) -> str:
        return (self.status and self.status.host) or urlsplit(self.url).netloc

    @property
    def trouble(self) -> str | None:
        """Why the peer's Inbox is not known, once the peer has been asked."""
        if self.state == PeerState.ONLINE and not self.is_current:
            return "It has no connection to its Paseo daemon."
        return self.problem

    @property
    def to_review(self) -> int:
        return (self.status.counts.to_review or 0) if self.status and self.is_current else 0

    @property
    def is_current(self) -> bool:
        """Whether the peer's Inbox is up to date."""
        return self.state == PeerState.ONLINE and self.status is not None and self.status.daemon.connected
