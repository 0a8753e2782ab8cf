"""Changed files and their patches. Git's plumbing gives them, so the user's diff settings do not reshape them."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from paseo_ops.git.repository import Repository

MAX_PATCH = 1 << 20
"""Bytes. A larger patch is not shown."""
BINARY_PROBE = 8_000
"""Git calls a file binary if it has a NUL within this many bytes."""
ABSENT, FILE, EXECUTABLE, SYMLINK, SUBMODULE = "000000", "100644", "100755", "120000", "160000"
"""Git's file modes."""


@dataclass(frozen=True)
class FileChange:
    path: str
    old_mode: str
    new_mode: str
    old_path: str = ""
    """The file's earlier path, if it was renamed."""
    added: int = 0
    removed: int = 0
    binary: bool = False
    untracked: bool = False


@dataclass(frozen=True)
class Diff:
    """The difference between two commits, or with no `new` between a commit and the files in the checkout."""

    repository: Repository
    old: str
    new: str | None
    files: tuple[FileChange, ...]

    @classmethod
    def between(cls, repository: Repository, old: str, new: str) -> "Diff":
        fields = repository.fields("diff-tree", "-r", "-M", "--raw", "--numstat", "-z", old, new, "--")
        return cls(repository, old, new, tuple(_parse(fields)))

    @classmethod
    def uncommitted(cls, repository: Repository) -> "Diff":
        head = repository.resolve("HEAD") or empty_tree(repository)
        if not (changed := uncommitted_paths(repository)):
            return cls(repository, head, None, ())
        # `diff-index` also lists a file that was only touched, and misses new ones, so the status says which count.
        fields = repository.fields("diff-index", "-M", "--raw", "--numstat", "-z", head, "--")
        tracked = {file.path: file for file in _parse(fields)}
        renamed = {file.old_path for file in tracked.values()} - tracked.keys()
        files = (tracked.get(path) or _new_file(repository.directory, path) for path in changed if path not in renamed)
        return cls(repository, head, None, tuple(files))

    def patch(self, file: FileChange) -> str | None:
        """The file's hunks in unified format, or None if they are too large to show."""
        if file.untracked:
            return _new_file_patch(self.repository.directory / file.path)
        paths = [f":(literal){path}" for path in (file.old_path, file.path) if path]
        if SUBMODULE not in (file.old_mode, file.new_mode):
            paths.append(f":(exclude,literal){file.path}/")  # A folder may have taken the file's name.
        command = ("diff-tree", "-r", self.old, self.new) if self.new else ("diff-index", self.old)
        data = self.repository.run(*command, "-M", "--patch", "--", *paths).data
        if len(data) > MAX_PATCH:
            return None
        # A change of type, as from a file to a symlink, comes in two sections. Each starts with a header.
        sections = (section.partition("\n@@") for section in data.decode(errors="replace").split("\ndiff --git "))
        return "\n".join(f"@@{hunks}" for _, found, hunks in sections if found)


def empty_tree(repository: Repository) -> str:
    return repository.text("hash-object", "-t", "tree", "--stdin")


def status(repository: Repository, *options: str) -> Iterator[tuple[str, str]]:
    """Git's two-letter code and the path, for everything that is not committed. No setting hides any of it."""
    shown = ("--untracked-files=all", "--ignore-submodules=none", "--no-renames")
    for field in repository.fields("status", "--porcelain=v1", "-z", *shown, *options):
        yield field[:2], field[3:]


def uncommitted_paths(repository: Repository) -> list[str]:
    """The uncommitted paths, without the copy of an untracked `paseo.json` that Paseo puts into each worktree."""
    found = (path for code, path in status(repository) if (code, path) != ("??", "paseo.json") or _edited(repository))
    return sorted(set(found))


def _edited(repository: Repository) -> bool:
    ours, theirs = (each.directory / "paseo.json" for each in (repository, repository.main()))
    return ours == theirs or not (theirs.is_file() and ours.is_file()) or ours.read_bytes() != theirs.read_bytes()


def _parse(fields: list[str]) -> Iterator[FileChange]:
    """Reads `--raw --numstat -z`, which lists all the modes first and then the line counts."""
    modes: dict[str, tuple[str, str, str]] = {}
    counts: dict[str, tuple[str, str]] = {}
    rest = iter(fields)
    for field in rest:
        if field.startswith(":"):
            old_mode, new_mode, _, _, code = field[1:].split()
            old_path = next(rest) if code.startswith("R") else ""
            modes[next(rest)] = old_mode, new_mode, old_path
        else:
            added, removed, path = field.split("\t", 2)
            if not path:
                _, path = next(rest), next(rest)
            counts[path] = added, removed
    for path, (old_mode, new_mode, old_path) in modes.items():
        added, removed = counts.get(path, ("0", "0"))
        lines = (0, 0) if added == "-" else (int(added), int(removed))
        yield FileChange(path, old_mode, new_mode, old_path, *lines, binary=added == "-")


def _new_file(root: Path, path: str) -> FileChange:
    file = root / path
    mode = SYMLINK if file.is_symlink() else SUBMODULE if file.is_dir() else FILE
    content = _content(file)
    binary = b"\0" in content[:BINARY_PROBE]
    added = 0 if binary else len(content.splitlines())
    return FileChange(path, ABSENT, mode, added=added, binary=binary, untracked=True)


def _new_file_patch(file: Path) -> str | None:
    if len(content := _content(file)) > MAX_PATCH:
        return None
    lines = content.decode(errors="replace").removesuffix("\n").split("\n")
    return "\n".join([f"@@ -0,0 +1,{len(lines)} @@", *(f"+{line}" for line in lines)]) if content else ""


def _content(file: Path) -> bytes:
    """What git would store, up to just past the limit. A symlink is never followed: it can point at any secret."""
    try:
        if stat.S_ISREG(file.lstat().st_mode):
            with file.open("rb") as opened:
                return opened.read(MAX_PATCH + 1)
        return os.fsencode(file.readlink())
    except OSError:
        return b""
