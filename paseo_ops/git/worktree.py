"""What deleting a worktree would destroy: everything in it that no branch and no other checkout holds."""

import filecmp
import hashlib
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from paseo_ops.git.command import Git, GitError
from paseo_ops.git.diff import SUBMODULE, status
from paseo_ops.git.repository import Repository

GENERATED = re.compile(
    r"node_modules|__pycache__|\.(pytest|mypy|ruff)_cache|\.(hypothesis|tox|nox|next|nuxt|turbo|gradle|parcel-cache)"
    r"|\.(coverage|eslintcache|DS_Store)|.+\.(egg-info|pyc|tsbuildinfo)"
)
"""The ignored files and folders that only tools write. People also keep things in `build` and `dist`."""
GENERATED_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")
"""Files by which a folder declares itself a cache or a Python virtual environment."""
_STASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")
_LEFT_DETACHED = re.compile(r"checkout: moving from ([0-9a-f]{40,64}) to ")


class WorktreeItem(NamedTuple):
    """A file, a folder or a commit that goes when its worktree does."""

    name: str
    kind: str
    is_work: bool = True
    """False for what a tool generates again, or the project's own checkout has too."""
    size: int | None = None
    version: str = ""
    """A fingerprint that changes with any edit to the item."""


@dataclass(frozen=True)
class Inventory:
    """What deleting a worktree would remove. Two inventories are equal only if the contents were the same."""

    directory: Path
    contents: tuple[WorktreeItem, ...]
    branch: str = ""
    head: str = ""

    @property
    def work(self) -> list[WorktreeItem]:
        return [each for each in self.contents if each.is_work]


def take_inventory(directory: str) -> Inventory:
    """Lists what deleting a worktree would remove. A directory that git cannot read counts as work, whole."""
    try:
        worktree = Repository.containing(directory)
    except GitError:
        worktree = None
    try:
        if not worktree or not worktree.is_linked_worktree:
            root = Path(directory)
            return Inventory(root, (_measured(root, directory, "unreadable by git"),) if root.exists() else ())
        contents = (*_commits(worktree), *_files(worktree, worktree.main().directory))
    except OSError as error:
        raise GitError(f"{error.filename} cannot be read: {error.strerror}.") from None
    return Inventory(worktree.directory, contents, worktree.branch(), worktree.resolve("HEAD"))


def _commits(worktree: Repository) -> Iterator[WorktreeItem]:
    """The commits that no branch or tag keeps, and those of submodules, which live in the worktree's git directory."""
    if operation := worktree.operation():
        yield WorktreeItem(operation, "unfinished")
    stashes = [file.read_text().strip() for name in _STASHES if (file := worktree.git_dir / name).exists()]
    left = [found[1] for _, action in worktree.reflog("HEAD") if (found := _LEFT_DETACHED.match(action))]
    tips = ("--ignore-missing", "HEAD", "--glob=refs/worktree", *stashes, *left)
    for commit in worktree.log(*tips, "--not", "--branches", "--tags", "--remotes", "refs/stash"):
        yield WorktreeItem(str(commit), "commit on no branch", version=commit.id)
    for git_dir in _submodule_git_dirs(worktree.git_dir / "modules"):
        place = (f"--git-dir={git_dir}", f"--work-tree={git_dir}")
        selection = ("--ignore-missing", "--exclude=refs/tags/*", "--all", "--not", "--remotes")
        for line in Git(git_dir).text(*place, "rev-list", "--oneline", *selection, "--").splitlines():
            yield WorktreeItem(line, f"commit in the submodule {git_dir.name}")


def _submodule_git_dirs(modules: Path) -> Iterator[Path]:
    for folder in sorted(modules.iterdir()) if modules.is_dir() else ():
        if (folder / "HEAD").is_file():
            yield folder
            yield from _submodule_git_dirs(folder / "modules")
        else:
            yield from _submodule_git_dirs(folder)


def _files(checkout: Repository, project: Path, prefix: str = "") -> Iterator[WorktreeItem]:
    """The uncommitted files. `project` is the same folder in the main checkout, and `prefix` a submodule's path."""
    root = checkout.directory
    index = [_IndexEntry.parse(field) for field in checkout.fields("ls-files", "--stage", "-v", "-z")]
    staged = {entry.path: entry.blob for entry in index}
    submodules = {entry.path for entry in index if entry.mode == SUBMODULE}
    folders = {root / folder for folder in {parent for path in staged for parent in Path(path).parents[:-1]}}
    for code, path in status(checkout, "--ignored=matching"):
        if code not in ("??", "!!"):
            if path not in submodules:
                item = _measured(root / path, prefix + path, "deleted" if "D" in code else "changed")
                if (root / path).is_dir():  # The status does not list an ignored folder that has a tracked file's name.
                    item = item._replace(name=f"{item.name}/", kind="new")
                yield item._replace(version=f"{item.version} {code} {staged.get(path)}")
            continue
        file, name = root / path, prefix + path
        if any(each.endswith(f"{os.sep}.git") for each in _walk(file)):
            yield _measured(file, name, "holds a git repository")
        elif code == "!!" and _is_generated(file, {root, *folders}):
            yield _measured(file, name, "generated", is_work=False)
        elif _is_copy(file, project / path):
            yield _measured(file, name, "same as the project's", is_work=False)
        else:
            yield _measured(file, name, "new" if code == "??" else "ignored")
    # The status does not report the rest.
    for entry in index:
        file = root / entry.path
        if entry.unchecked and file.is_file() and checkout.text("hash-object", "--", entry.path) != entry.blob:
            yield _measured(file, prefix + entry.path, "changed")
    for path in sorted(submodules):
        if (root / path / ".git").is_file():
            yield from _files(Repository.containing(root / path), project / path, f"{prefix}{path}/")
        elif len(list(_walk(root / path))) > 1:
            yield _measured(root / path, f"{prefix}{path}/", "holds a git repository")
    for folder in sorted(folders):
        if (folder / ".git").exists():
            yield _measured(folder / ".git", f"{prefix}{folder.relative_to(root)}/.git/", "holds a git repository")


class _IndexEntry(NamedTuple):
    path: str
    mode: str
    blob: str
    unchecked: bool
    """The entry is assume-unchanged or skip-worktree, so `git status` does not look at the file."""

    @classmethod
    def parse(cls, field: str) -> "_IndexEntry":
        details, _, path = field.partition("\t")
        tag, mode, blob, _ = details.split()
        return cls(path, mode, blob, tag.islower() or tag == "S")


def _walk(path: Path) -> Iterator[str]:
    """The path, if it exists, and all below it. It follows no symlink, and gives strings since they are far faster."""
    if os.path.lexists(path):
        yield str(path)
    folders = [str(path)] if path.is_dir() and not path.is_symlink() else []
    while folders:
        for entry in sorted(os.scandir(folders.pop()), key=attrgetter("name")):
            yield entry.path
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)


def _measured(path: Path, name: str, kind: str, is_work: bool = True) -> WorktreeItem:
    """An item with its size and version. That includes each file's ctime, which no program can set back.

    Packages that uv or pnpm hard-link are an exception: removing one worktree moves that time in all the others.
    """
    size, digest = 0, hashlib.sha256()
    for file in _walk(path):
        facts = os.lstat(file)
        size += 0 if stat.S_ISDIR(facts.st_mode) else facts.st_size
        changed_at = facts.st_ctime_ns if is_work or facts.st_nlink == 1 else None
        digest.update(repr((file, facts.st_size, facts.st_mtime_ns, changed_at)).encode())
    return WorktreeItem(name, kind, is_work, size, digest.hexdigest())


def _is_generated(path: Path, tracked_folders: set[Path]) -> bool:
    """Whether only tools write to this ignored path. A symlink counts too, since it holds no data."""
    # A cache that ignores itself, with `*` in its own .gitignore, is listed entry by entry.
    for each in {path, path.parent} - tracked_folders:
        if GENERATED.fullmatch(each.name) or any((each / marker).is_file() for marker in GENERATED_MARKERS):
            return True
    return path.is_symlink()


def _is_copy(path: Path, original: Path) -> bool:
    for file in map(Path, _walk(path)):
        twin = original / file.relative_to(path)
        if twin.resolve() == file.resolve() and not file.is_symlink():
            return False  # The project only links to this one.
        if file.is_symlink():
            if not twin.is_symlink() or twin.readlink() != file.readlink():
                return False
        elif not file.is_dir() and not (twin.is_file() and filecmp.cmp(file, twin, shallow=False)):
            return False
    return True
