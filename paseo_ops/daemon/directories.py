"""Whether a directory can be worked in. Only the daemon knows: it may run on another host, or as another user."""

from pathlib import Path

from paseo_ops.daemon.client import DaemonClient
from paseo_ops.daemon.errors import Rejected
from paseo_ops.errors import Refusal


def check_directory(client: DaemonClient, directory: str, for_worktree: bool = False) -> None:
    """Unlike opening it, this adds no project to Paseo. With a remote daemon away, any directory passes."""
    missing = Refusal(f"There is no directory {directory} on the daemon's host.")
    if not (view := client.view).connected:
        if view.local and not Path(directory).is_dir():
            raise missing
        return
    try:
        client.request("file_explorer_request", {"cwd": directory, "mode": "list"})
    except Rejected as error:
        # Any other fault is in listing it, which a launch does not need.
        if "ENOENT" in str(error) or "not a directory" in str(error):
            raise missing from None
    if for_worktree and not is_repository(client, directory):
        raise Refusal(f"{directory} is not a git repository, so it cannot have a worktree.")


def is_repository(client: DaemonClient, directory: str) -> bool:
    return bool(client.request("checkout_status_request", {"cwd": directory}).get("isGit"))
