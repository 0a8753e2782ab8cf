"""A host's status, as `GET /api/v1/status` gives it, and what is known of each peer.

A figure that is unknown is None. Fields may be added, and a reader ignores those that it does not know.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Annotated
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, Field

from paseo_ops.clock import Moment
from paseo_ops.errors import Refusal
from paseo_ops.validation import Record
from paseo_ops.words import shortened

STATUS_PATH = "/api/v1/status"
ITEMS_LISTED = 200
"""The most entries in each list of a status. The counts cover the rest."""

OneLine = Annotated[str, AfterValidator(lambda text: shortened(" ".join(text.split())))]
Count = Annotated[int, Field(ge=0, lt=1 << 63)]
MAX_PEERS = 100
FORM = "Write each as http://TOKEN@host:port, with commas between them. In a token, write a comma as %2C."
_ENTRY = re.compile(r"(?P<scheme>https?)://(?:(?P<token>.*)@)?(?P<authority>[\w.:\[\]-]+)/?", re.ASCII | re.IGNORECASE)


class DaemonStatus(Record):
    connected: bool
    id: OneLine | None = None
    version: OneLine | None = None
    problem: OneLine | None = None


class Counts(Record):
    needs: Count | None = None
    results: Count | None = None
    to_review: Count | None = None
    agents: dict[OneLine, Count] | None = None
    """How many agents are in each state, without the archived."""
    todos: dict[OneLine, Count] | None = None


class MemoryStatus(Record):
    held_bytes: Count
    headroom_bytes: Count
    total_bytes: Count
    sampled_at: Moment


class InboxEntry(Record):
    id: OneLine
    kind: OneLine
    title: OneLine
    since: Moment
    workspace: OneLine | None = None
    link: str = ""
    request: OneLine | None = None
    """What a request asks for, which only an operator is told."""


class Status(Record):
    host: OneLine
    boot_id: OneLine
    """Random, and new at each start, so that a reader knows itself, or one peer at two addresses."""
    version: OneLine
    daemon: DaemonStatus
    counts: Counts
    memory: MemoryStatus | None = None
    inbox: tuple[InboxEntry, ...] = ()
    results: tuple[InboxEntry, ...] = ()


class PeerStatus(Record):
    host: OneLine
    url: str
    state: str
    problem: str | None
    heard_at: Moment | None
    needs: int | None
    to_review: int = 0
    inbox: tuple[InboxEntry, ...]


class JoinedStatus(Status):
    """The status with `?peers=true`. Peers never ask for it, so a peer's own peers are never passed on."""

    peers: tuple[PeerStatus, ...]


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
