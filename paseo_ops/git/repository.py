"""A repository as seen from one of its checkouts: branches, commits, worktrees, operations and push targets."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from paseo_ops.errors import Refusal
from paseo_ops.git.command import Git, GitError, require_supported_version

LOCAL = "refs/heads/"
ORIGIN = "refs/remotes/origin/"
_OPERATIONS = {
    "rebase-apply/applying": "git am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}
"""The files in a checkout's git directory that show an unfinished operation."""
_DETACHED_FROM = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
"""The files that name the branch which such an operation returns to."""


class Commit(NamedTuple):
    id: str
    subject: str
    author: str
    at: datetime
    """When it was committed."""

    def __str__(self) -> str:
        return f"{self.id[:7]} {self.subject}"


class Ref(NamedTuple):
    """A local or fetched branch, and the commit that it was at when it was read."""

    full_name: str
    commit: str

    @property
    def name(self) -> str:
        return self.full_name.removeprefix(LOCAL).removeprefix("refs/remotes/")


class Base(NamedTuple):
    """The branch that work is merged into. It exists here, on origin, or in both places."""

    name: str
    refs: tuple[Ref, ...]
    """The local one first."""

    @property
    def tip(self) -> str:
        """The commit that a merge builds on."""
        return self.refs[0].commit

    @property
    def commits(self) -> list[str]:
        return list(dict.fromkeys(ref.commit for ref in self.refs))


@dataclass(frozen=True)
class Repository(Git):
    """A git repository. `directory` is the root of one checkout: the repository's own, or a linked worktree."""

    git_dir: Path
    common_dir: Path
    """The git directory that all its worktrees share."""

    @classmethod
    def containing(cls, directory: str | Path) -> "Repository":
        require_supported_version()
        if not directory or not Path(directory).is_dir():
            raise GitError(f"There is no directory {directory}.")

        def located(root_option: str) -> "Repository":
            options = ("--path-format=absolute", root_option, "--git-dir", "--git-common-dir")
            paths = os.fsdecode(Git(Path(directory)).run("rev-parse", *options).data).split("\n")
            return cls(*map(Path, paths[:3]))

        try:
            return located("--show-toplevel")
        except GitError:
            return located("--git-common-dir")

    @property
    def is_bare(self) -> bool:
        """Whether there is no checkout, or git does not record where. `directory` is then the git directory."""
        return self.directory == self.common_dir

    @property
    def is_linked_worktree(self) -> bool:
        return self.git_dir != self.common_dir

    def main(self) -> "Repository":
        """The repository's own checkout, which outlives its worktrees and names the project."""
        if not self.is_linked_worktree:
            return self
        is_usual = self.common_dir.name == ".git"
        return Repository.containing(self.common_dir.parent if is_usual else self.common_dir)

    def checkouts_on(self, branch: str) -> Iterator["Repository"]:
        """The checkouts that are on the branch, or are in the middle of rebasing or bisecting it."""
        fields = self.fields("worktree", "list", "--porcelain", "-z")
        listed = [Path(field.removeprefix("worktree ")) for field in fields if field.startswith("worktree ")]
        # For a submodule's own checkout, the list has its git directory instead.
        for directory in (self.main().directory, *listed[1:]):
            if (directory / ".git").exists() and (checkout := Repository.containing(directory)).branch() == branch:
                yield checkout

    def operation(self) -> str:
        """The name of the git operation that is unfinished in this checkout, if any."""
        return next((name for marker, name in _OPERATIONS.items() if (self.git_dir / marker).exists()), "")

    def branch(self) -> str:
        """The branch that this checkout is on, or returns to after a rebase or bisect. Empty with a detached HEAD."""
        name = os.fsdecode(self.run("symbolic-ref", "--quiet", "HEAD", codes=(0, 1)).data)
        for file in (self.git_dir / marker for marker in _DETACHED_FROM):
            if not name and file.exists() and self.resolve(LOCAL + _branch_name(held := file.read_text())):
                name = held
        return _branch_name(name)

    def resolve(self, revision: str) -> str:
        """The commit's full id, or nothing if there is no such commit."""
        found = self.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}", codes=(0, 1))
        return found.data.decode().strip()

    def tree(self, commit: str) -> str:
        return self.text("rev-parse", f"{commit}^{{tree}}")

    def refs(self) -> dict[str, str]:
        """The commit of each local branch and each of origin's, by full name."""
        lines = self.text("for-each-ref", "--format=%(refname) %(objectname)", LOCAL, ORIGIN).splitlines()
        return {name: commit for name, _, commit in (line.rpartition(" ") for line in lines)}

    def default_base(self) -> str:
        """The branch that origin calls its default, or else the one in the repository's own checkout."""
        default = os.fsdecode(self.run("symbolic-ref", "--quiet", f"{ORIGIN}HEAD", codes=(0, 1)).data).strip()
        return default.removeprefix(ORIGIN) if default and self.resolve(default) else self.main().branch()

    def base(self, name: str, refs: Mapping[str, str] | None = None) -> Base:
        """The base branch with this name, or the default base if the name is empty."""
        name, refs = name or self.default_base(), self.refs() if refs is None else refs
        if found := tuple(Ref(full, refs[full]) for full in (LOCAL + name, ORIGIN + name) if full in refs):
            return Base(name, found)
        cause = f"has no branch {name} with a commit" if name else "is on no branch"
        raise GitError(f"{self.main().directory} {cause}. Choose the project's base branch in Settings.")

    def newest(self, refs: tuple[Ref, ...]) -> Ref:
        """The ref that contains the others. Of two that have diverged, the one with the later commit."""
        for ref in refs:
            if all(self.contains(ref.commit, other.commit) for other in refs):
                return ref
        return max(refs, key=lambda ref: self.log(ref.commit, "-1")[0].at)

    def contains(self, descendant: str, commit: str) -> bool:
        return descendant == commit or self.answers_yes("merge-base", "--is-ancestor", commit, descendant)

    def log(self, *selection: str) -> list[Commit]:
        """The commits that these `rev-list` arguments select, newest first."""
        text = self.text("rev-list", "--no-commit-header", "--format=%H%x00%ct%x00%an%x00%s", *selection, "--")
        rows = (line.split("\0") for line in text.split("\n") if line)
        return [Commit(id, subject, author, datetime.fromtimestamp(int(at), UTC)) for id, at, author, subject in rows]

    def reflog(self, ref: str) -> list[tuple[str, str]]:
        """Each commit that the ref has been at, with how it got there, newest first."""
        options = ("--walk-reflogs", "--no-show-signature", "--format=%H %gs")
        lines = self.run("log", *options, ref, "--", codes=(0, 128)).data.decode(errors="replace").splitlines()
        return [(commit, action) for commit, _, action in (line.partition(" ") for line in lines)]

    def start_of_branch(self, ref: str) -> str:
        """The commit at which the branch was made, or nothing if its reflog no longer goes back that far."""
        return next((commit for commit, action in self.reflog(ref) if action.startswith("branch: Created")), "")

    def moved_only_here(self, branch: Ref) -> bool:
        """Whether this checkout has moved the branch, and nothing else has since it was made."""
        moves = {commit for commit, _ in self.reflog(branch.full_name)[:-1]}
        return bool(moves) and moves <= {commit for commit, _ in self.reflog("HEAD")}

    def watched_files(self, *branches: str) -> list[Path]:
        """The files that change when one of the branches moves, or this worktree changes its branch or index.

        Polling their times costs far less than running git. The layout is that of gitrepository-layout(5).
        """
        loose = [self.common_dir / (prefix + name) for name in branches for prefix in (LOCAL, ORIGIN)]
        shared = [self.common_dir / "packed-refs", self.common_dir / "reftable"]
        return [*loose, *shared, *([self.git_dir, self.git_dir / "reftable"] if self.is_linked_worktree else [])]


@lru_cache(256)
def project_root(directory: str) -> str:
    """The root of a directory's project: the same for every folder, worktree and symlink of one repository."""
    try:
        return str(Repository.containing(directory).main().directory)
    except GitError:
        return directory


def _branch_name(ref: str) -> str:
    return ref.strip().removeprefix(LOCAL)


class PushTarget(NamedTuple):
    remote: str
    branch: str

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"


def push_target(repository: Repository, branch: str) -> PushTarget:
    """The target that Paseo's `pushCurrentBranch` picks. Raises a Refusal if there is none, or it would force."""

    def setting(name: str) -> list[str]:
        return repository.fields("config", "--null", "--get-all", name, codes=(0, 1))

    for remote in setting(f"branch.{branch}.pushRemote")[-1:]:
        for refspec in setting(f"remote.{remote}.push")[-1:]:
            if refspec.removeprefix("+").startswith(f"HEAD:{LOCAL}") and setting(f"remote.{remote}.url"):
                return PushTarget(remote, refspec.partition(LOCAL)[2])
    for remote in setting(f"branch.{branch}.remote")[-1:]:
        for upstream in setting(f"branch.{branch}.merge")[-1:]:
            if upstream.startswith(LOCAL) and setting(f"remote.{remote}.url"):
                return PushTarget(remote, upstream.removeprefix(LOCAL))
    return origin_target(repository, branch)


def origin_target(repository: Repository, branch: str) -> PushTarget:
    """The target of `git push origin BRANCH`. Refuses if origin's push refspecs could force or redirect it."""
    if not repository.answers_yes("config", "remote.origin.url"):
        raise Refusal("This repository has no remote called origin. Add one with: git remote add origin URL")
    plain = ("HEAD", "refs/heads/*", "refs/heads/*:refs/heads/*")
    for refspec in repository.fields("config", "--null", "--get-all", "remote.origin.push", codes=(0, 1)):
        if refspec not in plain and "refs/tags/" not in refspec:
            raise Refusal(f"remote.origin.push is {refspec}, which could force or redirect this push. Push it by hand.")
    return PushTarget("origin", branch)
