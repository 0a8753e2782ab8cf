"""A host's status: what `GET /api/v1/status` gives, and so what a peer and the command line read.

A figure that is unknown is None. Fields may be added, and a reader ignores those that it does not know.
"""

from typing import Annotated

from pydantic import AfterValidator, Field

from paseo_ops.clock import Moment
from paseo_ops.validation import Record
from paseo_ops.words import shortened

STATUS_PATH = "/api/v1/status"
ITEMS_LISTED = 200
"""The most entries in each list of a status. The counts cover the rest."""

Line = Annotated[str, AfterValidator(lambda text: shortened(" ".join(text.split())))]
Count = Annotated[int, Field(ge=0, lt=1 << 63)]


class DaemonStatus(Record):
    connected: bool
    id: Line | None = None
    version: Line | None = None
    problem: Line | None = None


class Counts(Record):
    needs: Count | None = None
    results: Count | None = None
    to_review: Count | None = None
    agents: dict[Line, Count] | None = None
    """How many agents are in each state, without the archived."""
    todos: dict[Line, Count] | None = None


class MemoryStatus(Record):
    held_bytes: Count
    headroom_bytes: Count
    total_bytes: Count
    sampled_at: Moment


class InboxEntry(Record):
    id: Line
    kind: Line
    title: Line
    since: Moment
    workspace: Line | None = None
    link: str = ""
    request: Line | None = None
    """What a request asks for, which only an operator is told."""


class Status(Record):
    host: Line
    boot_id: Line
    """Random, and new at each start, so that a reader knows itself, or one peer at two addresses."""
    version: Line
    daemon: DaemonStatus
    counts: Counts
    memory: MemoryStatus | None = None
    inbox: tuple[InboxEntry, ...] = ()
    results: tuple[InboxEntry, ...] = ()


class PeerStatus(Record):
    host: Line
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
