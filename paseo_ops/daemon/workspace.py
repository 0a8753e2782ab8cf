"""Workspaces and projects."""

from pydantic import AliasChoices, AliasPath, Field

from paseo_ops.clock import Moment
from paseo_ops.daemon.wire import Lenient, Wire


class Workspace(Wire):
    # Each second name is the field's name on disk.
    id: str = Field(validation_alias=AliasChoices("id", "workspaceId"))
    name: str = Field("", validation_alias=AliasChoices("name", "displayName"))
    directory: str | None = Field(None, validation_alias=AliasChoices("workspaceDirectory", "cwd"))
    title: str | None = None
    project_display_name: str = ""
    project_root_path: str | None = None
    kind: str = Field("", validation_alias=AliasChoices("workspaceKind", "kind"))
    branch: str | None = Field(
        None,
        validation_alias=AliasChoices(
            AliasPath("gitRuntime", "currentBranch"), AliasPath("project", "checkout", "currentBranch"), "branch"
        ),
    )
    background: Lenient[bool] = False
    """Whether all of the workspace's agents count as background agents."""
    pull_request: str = Field("", validation_alias=AliasPath("githubRuntime", "pullRequest", "url"))
    # Never read by name: Auto open compares whole records, and these change whenever the workspace is used.
    status_entered_at: Moment | None = None
    activity_at: Moment | None = None

    @property
    def project(self) -> str:
        """The project's root directory, or the workspace's own for the records on disk, which lack the root."""
        return self.project_root_path or self.directory or ""

    @property
    def label(self) -> str:
        """Its title, or else its project and branch. A worktree's title is its task's, which its agent has too."""
        if self.kind == "worktree" and self.branch:
            return " · ".join(filter(None, (self.project_display_name, self.branch)))
        return self.title or " · ".join(dict.fromkeys(filter(None, (self.project_display_name, self.name)))) or self.id


class PaseoProject(Wire):
    name: str = Field(validation_alias="projectDisplayName")
    directory: str = Field(validation_alias="projectRootPath")
