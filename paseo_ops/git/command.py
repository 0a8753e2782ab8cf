"""Running the user's own git, so that their hooks, filters and signing work as they expect."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Container
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from paseo_ops.errors import OpsError
from paseo_ops.words import strip_ansi

OLDEST_VERSION = (2, 39)
"""`merge-tree --write-tree` came with 2.38, and `patch-id --verbatim` with 2.39."""
READ_TIMEOUT = 60.0
WRITE_TIMEOUT = 600.0
"""The timeout of a command that checks files out or runs hooks."""
MAX_MESSAGE = 4_000

# Without these a read would start a file system monitor, take the index lock from an agent, or drop a line's sign.
_OPTIONS = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "diff.suppressBlankEmpty=false")
# Hooks must not see the server's secrets. The git variables would point at another repository or reshape a diff.
_WITHHELD = re.compile(r"PASEO_|GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_|NAMESPACE|DIFF_OPTS|\w+_PATHSPECS)")


class GitError(OpsError):
    """Git is missing, or refused. The text has git's own words, or a hook's."""


class Output(NamedTuple):
    code: int
    data: bytes


@dataclass(frozen=True)
class Git:
    """Runs git in one directory."""

    directory: Path

    def run(
        self, *arguments: str, stdin: bytes = b"", codes: Container[int] = (0,), timeout: float = READ_TIMEOUT
    ) -> Output:
        """Raises GitError unless the exit code is one of `codes`.

        Git gets a session of its own and writes to files, not pipes, so it finishes even if the server is killed.
        """
        command = ["git", *_OPTIONS, "-C", str(self.directory), *arguments]
        variables = {name: value for name, value in os.environ.items() if not _WITHHELD.match(name)}
        try:
            with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=errors,
                    env=variables | {"GIT_TERMINAL_PROMPT": "0"},
                    start_new_session=True,
                )
                try:
                    process.communicate(stdin, timeout)
                except subprocess.TimeoutExpired:
                    _terminate(process)
                    raise GitError(f"Git did not finish within {timeout:.0f} s in {self.directory}.") from None
                output.seek(0)
                if process.returncode in codes:
                    return Output(process.returncode, output.read())
                errors.seek(0)
                message = strip_ansi((output.read() + errors.read()).decode(errors="replace")).strip()
        except OSError as error:
            raise GitError(f"Git could not be run: {error.strerror}. It must be on the server's PATH.") from None
        raise GitError(message[-MAX_MESSAGE:].removeprefix("fatal: ") or f"Git failed in {self.directory}.")

    def text(self, *arguments: str) -> str:
        return self.run(*arguments).data.decode(errors="replace").removesuffix("\n")

    def fields(self, *arguments: str, codes: Container[int] = (0,)) -> list[str]:
        """The NUL-terminated fields that `-z` asks for, decoded as file names."""
        return os.fsdecode(self.run(*arguments, codes=codes).data).split("\0")[:-1]

    def answers_yes(self, *arguments: str) -> bool:
        """Runs a command that answers by its exit code: 0 for yes, and 1 for no."""
        return self.run(*arguments, codes=(0, 1)).code == 0


def require_supported_version() -> None:
    _require_version(os.environ.get("PATH", ""))


@cache
def _require_version(search_path: str) -> None:
    """Only success is cached, so installing a newer git needs no restart."""
    version = Git(Path(os.sep)).text("version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_VERSION:
        needed = ".".join(map(str, OLDEST_VERSION))
        raise GitError(f"This needs git {needed} or later, and the server has {version}. Install a newer git.")


def _terminate(process: "subprocess.Popen[bytes]") -> None:
    """Ends git and its hooks. SIGTERM lets git remove its lock files."""
    if hasattr(os, "killpg"):
        os.killpg(process.pid, signal.SIGTERM)
    else:
        process.terminate()
    process.wait()
