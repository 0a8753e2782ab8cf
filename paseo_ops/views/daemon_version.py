"""What Settings says of the daemon's release."""

from paseo_ops.daemon.handshake import NEWEST_READ
from paseo_ops.fleet.snapshot import Fleet


def newer_daemon_notice(fleet: Fleet) -> str | None:
    if not ((server := fleet.daemon.server) and server.is_newer_than_read):
        return None
    return (
        f"This daemon is Paseo {server.version}, and paseo-ops was written for releases up to "
        f"{NEWEST_READ[0]}.{NEWEST_READ[1]}. If something here differs from Paseo's own app, trust Paseo, and look for "
        "a newer paseo-ops."
    )
