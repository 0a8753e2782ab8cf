"""Workspaces and projects."""

from pydantic import AliasChoices, Field

from paseo_ops.clock import Moment
from paseo_ops.daemon.wire import Wire


class Workspace(Wire):
    # Each second name is the field's name on disk.
    id: str = Field(validation_alias=AliasChoices("id", "workspaceId"))
    name: str = Field("", validation_alias=AliasChoices("name", "displayName"))
    directory: str | None = Field(None, validation_alias=AliasChoices("workspaceDirectory", "cwd"))
    title: str | None = None
    project_display_name: str = ""
    # They move when it is used, which is how Auto open knows that it was updated.
    status_entered_at: Moment | None = None
    activity_at: Moment | None = None

    @property
    def label(self) -> str:
        """Its title; else its name, which is a branch such as "main" and says little without the project."""
        return self.title or " / ".join(dict.fromkeys(filter(None, (self.project_display_name, self.name)))) or self.id


class Project(Wire):
    name: str = Field(validation_alias="projectDisplayName")
    directory: str = Field(validation_alias="projectRootPath")
