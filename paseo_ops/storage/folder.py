"""The data folder: private to the user, and held by one process at a time."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from paseo_ops.errors import OpsError


class StorageError(OpsError):
    pass


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "lock", mode=0o600, thread_local=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        lock.acquire(blocking=False)
    except Timeout:
        raise StorageError(
            f"Another paseo-ops is using {folder}. Stop it first, or give this one its own PASEO_OPS_DATA_DIR."
        ) from None
    except OSError as error:
        raise StorageError(
            f"The data folder {folder} cannot be used: {error.strerror}. Set PASEO_OPS_DATA_DIR to one that can."
        ) from None
    try:
        yield
    finally:
        lock.release()


def write_atomically(file: Path, data: bytes) -> None:
    """After a crash or a full disk the file is wholly old or wholly new. Only its owner can read it."""
    partial = file.with_name(f"{file.name}.partial")
    try:
        with open(partial, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(file)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()  # It would hold the disk's last free space.
        raise StorageError(f"Could not save {file}: {error.strerror}. Nothing was changed.") from None
    # The file has been replaced by now, also where a folder cannot be synced, as on Windows and some network shares.
    with suppress(OSError):
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def kept_secret(file: Path, length: int) -> str:
    """A random secret that is made once and then read back."""
    if file.exists() and (secret := file.read_text("utf-8-sig").strip()):
        return secret
    secret = secrets.token_urlsafe(length)
    write_atomically(file, f"{secret}\n".encode())
    return secret
