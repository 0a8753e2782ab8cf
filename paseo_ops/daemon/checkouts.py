"""Requests about git checkouts and worktrees. They name a directory, so none wakes an agent."""

from typing import Literal

from paseo_ops.daemon.client import DaemonClient
from paseo_ops.daemon.commands import SLOW, fit_title
from paseo_ops.daemon.errors import MergeConflict, Rejected
from paseo_ops.daemon.git import Commit, Diff, FileDiff, Log, PullRequest, Status
from paseo_ops.daemon.wire import Json, parse
from paseo_ops.daemon.workspace import Workspace


class Checkouts:
    def __init__(self, client: DaemonClient) -> None:
        self.client = client

    def status(self, directory: str) -> Status:
        """As it is now. Unless told to refresh, the daemon answers from a copy that lags by a second or more."""
        for _ in range(2):  # The first may only join a refresh that began before the latest change.
            self._slow("checkout.refresh.request", {"cwd": directory})
        return parse(Status, self.client.request("checkout_status_request", {"cwd": directory}))

    def commits(self, directory: str) -> tuple[Commit, ...]:
        """The first is HEAD. With a detached HEAD there are none."""
        return parse(Log, self.client.request("checkout.commits.list.request", {"cwd": directory})).commits

    def diff(self, directory: str, mode: Literal["base", "uncommitted"]) -> tuple[FileDiff, ...]:
        """`base` has only what is committed. `uncommitted` has the rest, but stops listing new files after 2 MB."""
        fields = {"cwd": directory, "compare": {"mode": mode}}
        return parse(Diff, self.client.read_once("subscribe_checkout_diff_request", fields)).files

    def commit_diff(self, directory: str, sha: str, path: str) -> FileDiff:
        """One with no changed lines, such as a binary one, has only its path."""
        reply = self.client.request("checkout.commits.file_diff.request", {"cwd": directory, "sha": sha, "path": path})
        return parse(FileDiff, reply.get("file") or {"path": path})

    def pull_request(self, directory: str) -> PullRequest | None:
        record = self.client.request("checkout_pr_status_request", {"cwd": directory}).get("status")
        return parse(PullRequest, record) if record else None

    def create_worktree(self, directory: str, title: str, branch: str, start_from: str | None = None) -> Workspace:
        """Its base is the project's default branch, even if it starts from another."""
        source = {"kind": "worktree", "cwd": directory, "action": "branch-off", "branchName": branch}
        if start_from:
            # `refName` would make that branch the merge target for good. Asked for a branch that exists, the daemon
            # cuts a new one from it, named after the slug, and leaves the base alone.
            source |= {"branchName": start_from, "worktreeSlug": branch}
        reply = self._slow("workspace.create.request", {"title": fit_title(title), "source": source})
        workspace = parse(Workspace, reply.get("workspace"))
        if start_from:
            try:
                self._slow("checkout.rename_branch.request", {"cwd": workspace.directory, "branch": branch})
            except Rejected:
                self.archive_workspace(workspace.id)
                raise
        return workspace

    def merge(self, directory: str, base: str) -> None:
        """Merges its branch, wherever `base` is checked out. After a conflict it runs `git merge --abort` there.

        In spite of its name, `requireCleanTarget` checks the branch's own directory, and never the target's.
        """
        fields = {"cwd": directory, "baseRef": base, "strategy": "merge", "requireCleanTarget": True}
        try:
            self._slow("checkout_merge_request", fields)
        except Rejected as error:
            if error.code == "MERGE_CONFLICT":
                raise MergeConflict(str(error)) from None
            raise

    def archive_workspace(self, workspace_id: str) -> None:
        """Archives its agents, and deletes a worktree with all that is uncommitted in it. The branch stays.

        It also reports success when it kept the directory: another workspace uses it, or a teardown script failed.
        """
        self._slow("archive_workspace_request", {"workspaceId": workspace_id})

    def _slow(self, kind: str, fields: Json) -> Json:
        return self.client.request(kind, fields, SLOW * self.client.timing.request)
