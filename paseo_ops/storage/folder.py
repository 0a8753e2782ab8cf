"""The data folder: private to the user, held by one process at a time, and home to the server's generated secrets."""

import logging
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from paseo_ops import clock
from paseo_ops.errors import OpsError

log = logging.getLogger(__name__)
MOVE_PAUSES = (0.01, 0.04, 0.15, 0.3, 0.5, 1.0)

RANDOM_BYTES = {"password": 15, "cookie-key": 32, "api-token": 32}
MIN_SECRET_LENGTH = 15
"""The shortest secret that a person may put in place of a generated one."""


class StorageError(OpsError):
    pass


class InUse(StorageError):
    """Another process holds the folder."""


@dataclass(frozen=True)
class FolderLock:
    """A process's lock on the data folder, which is its right to write there."""

    lock_file: Path
    taken: os.stat_result | OSError
    """The lock file as it was when it was locked, or why it could not be."""

    def problem(self) -> str | None:
        folder = self.lock_file.parent
        if isinstance(self.taken, OSError):
            return f"Nothing can be written to {folder}: {self.taken.strerror}. Mend that, then restart paseo-ops."
        with suppress(OSError):
            if os.path.samestat(self.taken, self.lock_file.stat()):
                return None
        return (
            f"The data folder {folder}, or its lock, was deleted or moved while paseo-ops was running, so another "
            "server may be using that place. Put it back, or restart paseo-ops with what is there now."
        )


def create(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(
            f"The data folder {folder} cannot be made: {error.strerror}. Set PASEO_OPS_DATA_DIR to one that can."
        ) from None


@contextmanager
def held(folder: Path, timeout: float = 0) -> Iterator[FolderLock]:
    """Locks the data folder. A folder that cannot be written to is no error here: a server can still show agents."""
    file = folder / "lock"
    create(folder)
    with ExitStack() as stack:
        try:
            folder.chmod(0o700)
            stack.enter_context(FileLock(file, mode=0o600, thread_local=False, timeout=timeout))
            lock = FolderLock(file, file.stat())
        except Timeout:
            raise InUse(
                f"Another paseo-ops is using {folder}. Stop it first, or give this one its own PASEO_OPS_DATA_DIR."
            ) from None
        except OSError as error:
            lock = FolderLock(file, error)
        yield lock


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Locks the data folder for writing, and raises if it cannot be written to."""
    with held(folder) as lock:
        if problem := lock.problem():
            raise StorageError(problem)
        yield


def move(source: Path, target: Path) -> None:
    """Renames with retries: Windows refuses while a virus scanner or an indexer briefly has either file open."""
    for pause in MOVE_PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def write_atomically(file: Path, data: bytes) -> None:
    """After a crash or a full disk the file is wholly old or wholly new. Only its owner can read it."""
    partial = file.with_name(f"{file.name}.partial")
    try:
        with open(partial, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        move(partial, file)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()  # The temporary file would hold the disk's last free space.
        raise StorageError(f"Could not save {file}: {error.strerror}. Nothing was changed.") from None
    # The file has been replaced by now, also where a folder cannot be synced, as on Windows and some network shares.
    with suppress(OSError):
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def set_aside(file: Path) -> Path:
    """Renames a file that cannot be read. Unlike a copy, this needs no free space and no right to read it."""
    kept = file.with_name(f"{file.name}.unreadable-{clock.now():%Y%m%d-%H%M%S}")
    try:
        move(file, kept)
    except OSError as error:
        raise StorageError(f"Could not set {file} aside: {error.strerror}.") from None
    return kept


def kept_secret(file: Path) -> str:
    """Reads the secret, or generates it if it is missing or damaged. On a full disk it lasts until the restart."""
    if secret := read_secret(file):
        return secret
    secret = _generate(file)
    with suppress(StorageError):
        if file.exists():
            log.warning("%s is damaged or too short, so a new secret takes its place.", file)
            set_aside(file)
        write_atomically(file, f"{secret}\n".encode())
    return secret


def read_secret(file: Path) -> str | None:
    """The secret, or None if it is missing or damaged. A truncated file has lost its newline as well as its length."""
    try:
        text = file.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError):
        return None
    secret = text.strip()
    shortest = MIN_SECRET_LENGTH if text.endswith("\n") else len(_generate(file))
    return secret if len(secret) >= shortest and secret.isprintable() else None


def _generate(file: Path) -> str:
    return secrets.token_urlsafe(RANDOM_BYTES[file.name])
