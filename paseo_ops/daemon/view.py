"""What is known of the daemon at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.handshake import Server
from paseo_ops.daemon.workspace import Workspace


@dataclass(frozen=True, eq=False)
class DaemonView:
    """A snapshot of the daemon. While it is away this keeps the last data, or its records on disk if never reached."""

    connected: bool = False
    where: str = ""
    problem: str | None = None
    """Why the daemon is not connected. None while it is, and until the first attempt ends."""
    lost_at: datetime | None = None
    server: Server | None = None
    local: bool = True
    """Whether its agents run on this host."""
    agents: Mapping[str, Agent] = field(default_factory=dict)
    """The agents that are not archived, and the few archived ones in use. An absent agent need not be deleted."""
    workspaces: Mapping[str, Workspace] = field(default_factory=dict)
