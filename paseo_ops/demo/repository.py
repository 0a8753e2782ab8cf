"""Real git repositories, so that the simulated daemon has real diffs, merges and conflicts."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from paseo_ops.daemon.wire import Json

DEFAULT_BRANCH = "main"
MADE_UP = "demo.made-up"
LARGEST_DIFF = 1 << 20
LINE_TYPES = {"+": "add", "-": "remove", " ": "context"}
# None of the user's own settings, such as hooks or signing, applies to made-up repositories.
ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
SETTINGS = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com", "-c", "core.quotepath=false")


class GitFailed(Exception):
    pass


class Repository:
    """A checkout: a repository's own, or a worktree."""

    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory)

    @classmethod
    def create(cls, directory: str | Path, files: Mapping[str, str]) -> "Repository":
        repository = cls(directory)
        repository.directory.mkdir(exist_ok=True)
        repository.git("init", "--template=", "-b", DEFAULT_BRANCH)
        repository.git("config", MADE_UP, "true")
        repository.commit("Begin", files)
        return repository

    def git(self, *arguments: str, check: bool = True) -> str:
        command = ["git", "-C", str(self.directory), *SETTINGS, *arguments]
        variables = {"PATH": os.environ["PATH"], **ISOLATED}
        done = subprocess.run(command, capture_output=True, env=variables, encoding="utf-8", errors="replace")
        if check and done.returncode:
            raise GitFailed(done.stderr + done.stdout)
        return done.stdout.removesuffix("\n")

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (path := self.directory / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")

    def commit(self, subject: str, files: Mapping[str, str]) -> None:
        """With whatever else is uncommitted."""
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", subject)

    @property
    def root(self) -> str:
        """Empty outside the repositories that `create` made: a directory typed into the demo may be a real one."""
        return self.git("config", MADE_UP, check=False) and self.git("rev-parse", "--show-toplevel")

    @property
    def branch(self) -> str:
        return self.git("branch", "--show-current")

    def has_branch(self, name: str) -> bool:
        return bool(self.git("branch", "--list", name))

    def checkouts(self) -> dict[str, str]:
        """Each one's directory and branch, the repository's own first."""
        listed = self.git("worktree", "list", "--porcelain")
        return dict(re.findall(r"^worktree (.+)\n.*\n(?:branch refs/heads/(.+))?", listed, re.MULTILINE))

    def log(self, revisions: str, *options: str) -> list[Json]:
        listed = self.git("log", "--format=%x1e%H%x00%an%x00%aI%x00%s", "--name-only", *options, revisions)
        keys = ("sha", "authorName", "authorDate", "subject")
        return [
            dict(zip(keys, fields.split("\0"), strict=True), files=[{"path": path} for path in paths if path])
            for fields, *paths in (record.split("\n") for record in listed.split("\x1e")[1:])
        ]

    def show(self, sha: str, path: str) -> Json:
        patch = self.git("show", "--format=", sha, "--", path)
        return _file("A" if "\nnew file mode" in patch else "M", [path], patch)

    def diff(self, revisions: str) -> list[Json]:
        listed = (line.split("\t") for line in self.git("diff", "--name-status", revisions).splitlines())
        return [_file(status, paths, self.git("diff", revisions, "--", *paths)) for status, *paths in listed]

    def untracked(self) -> list[Json]:
        paths = self.git("ls-files", "--others", "--exclude-standard").splitlines()
        return [_file("A", [path], self.git("diff", "--no-index", os.devnull, path, check=False)) for path in paths]


def _file(status: str, paths: list[str], patch: str) -> Json:
    kind = "binary" if "\nBinary files " in patch else "too_large" if len(patch) > LARGEST_DIFF else "ok"
    hunks: list[Json] = []
    for line in patch.split("\n") if kind == "ok" else ():
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)\S* @@", line):
            lines = [{"type": "header", "content": header[0]}]
            hunks.append({"oldStart": int(header[1]), "newStart": int(header[2]), "lines": lines})
        elif hunks and line[:1] in LINE_TYPES:
            hunks[-1]["lines"].append({"type": LINE_TYPES[line[0]], "content": line[1:]})
    types = [line["type"] for hunk in hunks for line in hunk["lines"]]
    return {
        "path": paths[-1],
        **({"oldPath": paths[0]} if len(paths) > 1 else {}),
        "isNew": status == "A",
        "isDeleted": status == "D",
        "additions": types.count("add"),
        "deletions": types.count("remove"),
        "hunks": hunks,
        "status": kind,
    }
