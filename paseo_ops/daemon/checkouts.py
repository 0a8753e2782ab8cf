"""Git work done through Paseo: making and archiving worktrees, pushing, and pull requests. None wakes an agent."""

import time
from pathlib import Path

from pydantic import AliasPath, Field

from paseo_ops.daemon.client import DaemonClient
from paseo_ops.daemon.commands import fit_title
from paseo_ops.daemon.errors import Rejected
from paseo_ops.daemon.wire import Json, Wire, parse
from paseo_ops.daemon.workspace import Workspace
from paseo_ops.errors import Refusal
from paseo_ops.words import strip_ansi

GIT_TIMEOUT_FACTOR = 5
"""Git requests get this multiple of the usual timeout: 150 s. Paseo itself gives git 120 s for a worktree or a push."""
SETUP_MINUTES = 30
MAX_SETUP_LOG = 3_000
FORGE_PROBLEMS = {
    "no_remote": "Paseo knows no forge, such as GitHub or GitLab, for this repository's origin.",
    "cli_missing": "The forge's command-line tool, such as gh, is not installed on the daemon's host.",
    "unauthenticated": "The daemon's host is not signed in to the forge. For GitHub, run: gh auth login",
}


class _Setup(Wire):
    status: str
    log: str = Field("", validation_alias=AliasPath("detail", "log"))
    error: str | None = None


class Checkouts:
    def __init__(self, client: DaemonClient) -> None:
        self.client = client

    def create_worktree(
        self, directory: str, title: str, branch: str, base: str = "", stacked_on: str = ""
    ) -> Workspace:
        """Makes a worktree from the local branch `stacked_on`, else from the ref `base`, else from Paseo's default."""
        source = {"kind": "worktree", "cwd": directory, "action": "branch-off", "branchName": branch}
        source |= {"refName": base} if base else {}
        if stacked_on:
            # `refName` would make that branch the base of its pull request for good. Asked for a branch that exists,
            # the daemon cuts a new one from it, named after the slug, and leaves the base alone.
            source |= {"branchName": stacked_on, "worktreeSlug": branch}
        reply = self._slow("workspace.create.request", {"title": fit_title(title), "source": source})
        workspace = parse(Workspace, reply.get("workspace"))
        if stacked_on:
            try:
                self._slow("checkout.rename_branch.request", {"cwd": workspace.directory, "branch": branch})
            except Rejected:
                self.archive_workspace(workspace.id)
                raise
        return workspace

    def await_setup(self, workspace_id: str) -> None:
        """Waits for a new worktree's `worktree.setup` from paseo.json. Paseo would start an agent without waiting."""
        began = time.monotonic()
        while True:
            record = self.client.request("workspace_setup_status_request", {"workspaceId": workspace_id}).get(
                "snapshot"
            )
            # There is no snapshot until the set-up starts, a moment after the worktree is made.
            setup, waited = parse(_Setup, record or {"status": "running"}), time.monotonic() - began
            if setup.status == "completed":
                return
            log = strip_ansi(setup.log or setup.error or "")[-MAX_SETUP_LOG:]
            if setup.status != "running":
                raise Rejected(f"The worktree's set-up in paseo.json did not complete ({setup.status}).\n{log}")
            if waited > (SETUP_MINUTES * 60 if record else self.client.timing.request):
                raise Rejected(f"The worktree's set-up in paseo.json did not end within {waited:,.0f} s.\n{log}")
            time.sleep(min(1, 0.02 + waited / 4))

    def archive_workspace(self, workspace_id: str) -> None:
        """Archives the workspace's agents, and deletes a worktree with all its uncommitted work. The branch stays.

        Paseo also reports success if it kept the directory, because another workspace uses it or a teardown failed.
        """
        self._slow("archive_workspace_request", {"workspaceId": workspace_id})

    def push(self, directory: str) -> None:
        """Pushes the branch that is checked out there, without force."""
        self._slow("checkout_push_request", {"cwd": directory})

    def forge_problem(self, directory: str) -> str | None:
        """Why no pull request can be opened from the directory, or None if one can."""
        state = self.client.request("checkout_pr_status_request", {"cwd": directory}).get("authState")
        return FORGE_PROBLEMS.get(str(state))

    def open_pull_request(self, directory: str, title: str, body: str) -> str:
        """Pushes, opens a pull request and returns its URL. Paseo would have a model write an empty title or body."""
        reply = self._slow("checkout_pr_create_request", {"cwd": directory, "title": title, "body": body})
        return str(reply.get("url") or "")

    def _slow(self, kind: str, fields: Json) -> Json:
        return self.client.request(kind, fields, GIT_TIMEOUT_FACTOR * self.client.timing.request)


def check_directory(client: DaemonClient, directory: str, for_worktree: bool = False) -> None:
    """Refuses a missing directory, without adding a project to Paseo. With a remote daemon away, any passes."""
    missing = Refusal(f"There is no directory {directory} on the daemon's host.")
    if not (view := client.view).connected:
        if view.local and not Path(directory).is_dir():
            raise missing
        return
    try:
        client.request("file_explorer_request", {"cwd": directory, "mode": "list"})
    except Rejected as error:
        # Any other error is about listing the directory, which a launch does not need.
        if "ENOENT" in str(error) or "not a directory" in str(error):
            raise missing from None
    if for_worktree and not is_repository(client, directory):
        raise Refusal(f"{directory} is not a git repository, so it cannot have a worktree.")


def is_repository(client: DaemonClient, directory: str) -> bool:
    return bool(client.request("checkout_status_request", {"cwd": directory}).get("isGit"))
