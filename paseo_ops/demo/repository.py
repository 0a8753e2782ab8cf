"""Real git repositories, for the simulated daemon and its agents to work in."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

DEFAULT_BRANCH = "main"
MADE_UP = "demo.made-up"
# None of the user's own settings, such as hooks or signing, applies to made-up repositories.
ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
SETTINGS = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com", "-c", "core.quotepath=false")


class GitFailed(Exception):
    pass


class DemoRepository:
    """A checkout: a repository's own, or a worktree."""

    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory)

    @classmethod
    def create(cls, directory: str | Path, files: Mapping[str, str]) -> "DemoRepository":
        repository = cls(directory)
        repository.directory.mkdir(exist_ok=True)
        repository.git("init", "--template=", "-b", DEFAULT_BRANCH)
        for name, value in {MADE_UP: "true", "user.name": "Demo", "user.email": "demo@example.com"}.items():
            repository.git("config", name, value)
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
        """Writes the files and commits them, with whatever else is uncommitted."""
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", subject)

    @property
    def root(self) -> str:
        """The checkout's top directory. Empty unless `create` made it: a directory typed into the demo may be real."""
        return self.git("config", MADE_UP, check=False) and self.git("rev-parse", "--show-toplevel")

    @property
    def branch(self) -> str:
        return self.git("branch", "--show-current")

    def has_branch(self, name: str) -> bool:
        return bool(self.git("branch", "--list", name))

    def checkouts(self) -> dict[str, str]:
        """The branch of each checkout by its directory, the main checkout first."""
        listed = self.git("worktree", "list", "--porcelain")
        return dict(re.findall(r"^worktree (.+)\n.*\n(?:branch refs/heads/(.+))?", listed, re.MULTILINE))

    def subjects(self, revisions: str) -> list[str]:
        return self.git("log", "--format=%s", revisions).splitlines()
