"""What is known of one peer."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from urllib.parse import urlsplit

from paseo_ops.peers.status import Status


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
    """The last that it gave, which stays while it is away."""
    heard_at: datetime | None = None

    @property
    def name(self) -> str:
        return (self.status and self.status.host) or urlsplit(self.url).netloc

    @property
    def trouble(self) -> str | None:
        """Why its Inbox is not known, once it has been asked."""
        if self.state == PeerState.ONLINE and not self.is_current:
            return "It has no connection to its Paseo daemon."
        return self.problem

    @property
    def to_review(self) -> int:
        return (self.status.counts.to_review or 0) if self.status and self.is_current else 0

    @property
    def is_current(self) -> bool:
        """Whether its Inbox is known as it is now."""
        return self.state == PeerState.ONLINE and self.status is not None and self.status.daemon.connected
