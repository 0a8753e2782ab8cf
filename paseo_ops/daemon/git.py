"""What the daemon says of a git checkout."""

from pydantic import AliasPath, Field

from paseo_ops.clock import Moment
from paseo_ops.daemon.wire import Lenient, Wire


class Status(Wire):
    is_git: bool
    """Also false for a directory that is gone."""
    root: str = Field("", validation_alias="repoRoot")
    main_root: str = Field("", validation_alias="mainRepoRoot")
    """For a worktree, the repository's own checkout."""
    branch: str = Field("", validation_alias="currentBranch")
    """Empty with a detached HEAD."""
    base: str = Field("", validation_alias="baseRef")
    """What it is compared with and merged into: a worktree's own base, or else the repository's default branch."""
    is_dirty: bool = False
    """New files count, and ignored ones do not."""
    behind: int = Field(0, validation_alias=AliasPath("aheadBehind", "behind"))


class CommitFile(Wire):
    path: str


class Commit(Wire):
    sha: str
    subject: str = ""
    author_name: str = ""
    author_date: Lenient[Moment | None] = None
    is_on_base: bool
    files: tuple[CommitFile, ...] = ()


class Line(Wire):
    type: str
    """`add`, `remove`, `context`, or a hunk's `header`."""
    content: str = ""


class Hunk(Wire):
    old_start: int
    new_start: int
    lines: tuple[Line, ...] = ()


class FileDiff(Wire):
    path: str
    old_path: str | None = None
    is_new: bool = False
    is_deleted: bool = False
    additions: int = 0
    deletions: int = 0
    hunks: tuple[Hunk, ...] = ()
    status: str = "ok"
    """With `binary` and `too_large` there are no hunks."""


class Diff(Wire):
    files: tuple[FileDiff, ...]


class Log(Wire):
    commits: tuple[Commit, ...]
    """Newest first: all of the branch's own, then up to ten from where it left its base."""


class PullRequest(Wire):
    url: str
    number: int | None = None
    state: str = ""
    is_merged: bool = False
