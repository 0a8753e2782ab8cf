"""What is known of the daemon at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.handshake import Server
from paseo_ops.daemon.workspace import Workspace


@dataclass(frozen=True, eq=False)
class DaemonView:
    """While the daemon is away the last data stays, or its records on disk if it was never reached."""

    connected: bool = False
    where: str = ""
    problem: str | None = None
    """Why it is not connected. None only until the first attempt ends."""
    lost_at: datetime | None = None
    server: Server | None = None
    local: bool = True
    """Whether its agents run on this host."""
    agents: Mapping[str, Agent] = field(default_factory=dict)
    """All that are not archived, and the few archived ones in use. So one that is absent need not be deleted."""
    workspaces: Mapping[str, Workspace] = field(default_factory=dict)
