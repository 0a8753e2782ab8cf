"""Merging a commit into a base branch, wholly or not at all.

The merge commit is made in a scratch worktree, where hooks can run and a failure harms nobody. Only then does the base
move, by a fast-forward, which unlike a true merge can be told to replace no ignored file.
"""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from paseo_ops.errors import Refusal
from paseo_ops.git.command import WRITE_TIMEOUT, GitError
from paseo_ops.git.diff import ABSENT, SUBMODULE, Diff, status
from paseo_ops.git.landing import Squash
from paseo_ops.git.repository import LOCAL, Base, Ref, Repository
from paseo_ops.words import escape_controls, listed

MERGE_HOOKS = ("pre-merge-commit", "prepare-commit-msg", "commit-msg")
_MERGE = ("merge", "--quiet", "--no-edit", "--commit", "--no-squash")


class Scratch:
    """A folder for temporary worktrees. Whatever is in it at the server's start was left by a crash."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def worktree(self, repository: Repository, commit: str) -> Iterator[Repository]:
        try:
            self._folder.mkdir(0o700, exist_ok=True)
            directory = Path(tempfile.mkdtemp(dir=self._folder))
        except OSError as error:
            raise GitError(f"Could not make a worktree in {self._folder}: {error.strerror}.") from None
        try:
            add = ("worktree", "add", "--quiet", "--detach", str(directory), commit)
            repository.run("-c", f"core.hooksPath={os.devnull}", *add, timeout=WRITE_TIMEOUT)
            yield Repository.containing(directory)
        finally:
            _remove(directory)

    def sweep(self) -> None:
        for directory in self._folder.glob("*"):
            _remove(directory)


def _remove(directory: Path) -> None:
    """Removes a scratch worktree. `git worktree prune` would also forget a person's worktree on an unplugged disk."""
    with suppress(GitError):
        if (directory / ".git").is_file():
            main = Repository.containing(directory).main()
            main.run("worktree", "remove", "--force", "--force", str(directory), timeout=WRITE_TIMEOUT)
    shutil.rmtree(directory, ignore_errors=True)


def commit_merge(scratch: Repository, branch: Ref, base: Base, source: Repository, squash: Squash | None = None) -> str:
    """Merges the branch into the scratch worktree, which is at the base, and returns the resulting commit.

    It runs the hooks of the project's own checkout. `source` lends its ignored files, which those may need.
    """
    hooks = Path(scratch.main().text("rev-parse", "--path-format=absolute", "--git-path", "hooks"))
    if any((hooks / name).exists() for name in MERGE_HOOKS):
        copy_ignored_files(source, scratch)
    if squash and scratch.contains(base.tip, squash.base_commit):
        record = ("--strategy=ours", "--no-ff", "-m", f"Merge the commits squashed as {squash.base_commit[:7]}")
        scratch.run("-c", f"core.hooksPath={os.devnull}", *_MERGE, *record, squash.last_commit, timeout=WRITE_TIMEOUT)
    message = f"Merge branch '{branch.name}' into {base.name}"
    setting = f"core.hooksPath={_without_post_merge(hooks, scratch.git_dir / 'hooks')}"
    scratch.run("-c", setting, *_MERGE, "-m", message, branch.commit, timeout=WRITE_TIMEOUT)
    return scratch.resolve("HEAD")


def _without_post_merge(hooks: Path, folder: Path) -> Path:
    """A folder that runs the same hooks but `post-merge`, which may deploy, and so must wait until the base moves."""
    folder.mkdir()
    for hook in hooks.glob("*"):
        if hook.name != "post-merge" and os.access(hook, os.X_OK):
            # Not a symlink, since a hook finds its neighbours by its own path.
            (folder / hook.name).write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.quote(hook.as_posix())} "$@"\n'))
            (folder / hook.name).chmod(0o700)
    return folder


def copy_ignored_files(source: Repository, scratch: Repository) -> None:
    """Gives a scratch worktree the installed packages and local settings of another checkout, and its submodules."""
    if source.is_bare:
        return
    ignored = [path for code, path in status(source, "--ignored=matching") if code == "!!"]
    entries = (field.partition("\t") for field in source.fields("ls-files", "--stage", "-z"))
    submodules = [path for details, _, path in entries if details.startswith(SUBMODULE)]
    try:
        for path in (*ignored, *submodules):
            original, copy = source.directory / path, scratch.directory / path
            # A committed symlink could lead the copy out of the scratch worktree.
            if copy.resolve() != copy or (copy.exists() and (not copy.is_dir() or any(copy.iterdir()))):
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            if original.is_dir() and not original.is_symlink():
                shutil.copytree(original, copy, True, _not_copied, dirs_exist_ok=True)
                _repoint_environment(copy, source.directory, scratch.directory)
            elif original.is_file() or original.is_symlink():
                shutil.copy2(original, copy, follow_symlinks=False)
    except OSError as error:
        raise GitError(f"Could not copy the ignored files of {source.directory}: {error}") from None


def _repoint_environment(folder: Path, source: Path, scratch: Path) -> None:
    """Rewrites a copied virtual environment's absolute paths, or the check would test the original checkout."""
    if any((each / "pyvenv.cfg").is_file() for each in (folder, folder.parent)):
        scripts = (folder if folder.name == "bin" else folder / "bin").glob("*")
        for file in (*scripts, *folder.rglob("*.pth"), *folder.rglob("__editable__*.py")):
            if file.is_file() and file.resolve() == file and b"\0" not in (text := file.read_bytes()):
                checkout = re.escape(os.fsencode(source)) + rb"(?![\w.-])"
                file.write_bytes(re.sub(checkout, lambda _: os.fsencode(scratch), text))


def _not_copied(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name == ".git" or Path(folder, name).is_socket() or Path(folder, name).is_fifo()]


def require_base_can_move(repository: Repository, base: Base, result: str) -> Repository | None:
    """Raises a Refusal if moving the base to this commit or tree would disturb a person's checkout of it.

    Returns that checkout, or None if the base is checked out nowhere.
    """
    if not (checkouts := list(repository.checkouts_on(base.name))):
        if holder := repository.text("for-each-ref", "--format=%(worktreepath)", LOCAL + base.name).strip():
            raise Refusal(f"{base.name} is checked out in a worktree that cannot be reached. Git lists it as {holder}.")
        return None
    checkout, *others = checkouts
    where = f"{base.name} is checked out in {checkout.directory}"
    if others:
        raise Refusal(f"{where}, and in another worktree too. Switch one of them to another branch.")
    if operation := checkout.operation():
        raise Refusal(f"{where}, where a {operation} is unfinished. Finish or abort that first.")
    files = Diff.between(repository, base.tip, result).files
    touched = {path for file in files for path in (file.path, file.old_path) if path}
    if edited := [path for code, path in status(checkout) if path in touched and code != "??"]:
        raise Refusal(
            f"{where}, with uncommitted edits to {listed(map(escape_controls, edited))}. Commit or stash them first."
        )
    tracked = {path for field in checkout.fields("ls-files", "--stage", "-z") for path in _tracked_file(field)}
    created = [file for file in files if file.old_path or file.new_mode not in (ABSENT, file.old_mode)]
    if in_the_way := {path for file in created for path in _in_the_way(checkout.directory, file.path, tracked)}:
        names = listed(map(escape_controls, sorted(in_the_way)))
        raise Refusal(
            f"{where}, where the merge would replace {names}, which git does not track. Move that away first."
        )
    return checkout


def _tracked_file(index_entry: str) -> list[str]:
    """The path of an index entry, except for a submodule, whose files this repository does not track."""
    return [] if index_entry.startswith(SUBMODULE) else [index_entry.partition("\t")[2]]


def _in_the_way(root: Path, path: str, tracked: set[str]) -> Iterator[str]:
    """What git does not track at this path, or in place of one of its folders."""
    for part in reversed([Path(path), *Path(path).parents[:-1]]):
        if (root / part).is_symlink() or not (root / part).is_dir():
            if os.path.lexists(root / part) and part.as_posix() not in tracked:
                yield part.as_posix()
            return
    inside = (file for file in (root / path).rglob("*") if file.is_symlink() or not file.is_dir())
    if any(file.relative_to(root).as_posix() not in tracked for file in inside):
        yield f"{path}/"


def fast_forward(repository: Repository, base: Base, commit: str) -> None:
    """Moves the base from where it was read to this commit, with the files of the checkout that has it."""
    if repository.base(base.name).tip != base.tip:
        raise Refusal(f"{base.name} has moved since you looked. Look again.")
    if checkout := require_base_can_move(repository, base, commit):
        options = ("--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash")
        checkout.run("merge", *options, commit, timeout=WRITE_TIMEOUT)
    else:
        before = base.tip if base.refs[0].full_name.startswith(LOCAL) else ""
        repository.run("update-ref", "-m", "merge: by paseo-ops", LOCAL + base.name, commit, before)


def delete_branch(repository: Repository, branch: Ref) -> bool:
    """Deletes a branch, unless it has moved or is checked out somewhere. Returns whether it was deleted."""
    if repository.resolve(branch.full_name) != branch.commit:
        return False
    return repository.answers_yes("branch", "--delete", "--force", "--", branch.name)
