"""How a command finds the server that holds a data folder. Whoever can read the folder may write through it."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from paseo_ops.storage.folder import StorageError, kept_secret, write_atomically

log = logging.getLogger(__name__)

COMMAND_LINE = "Command line"
"""Who the action log says did it."""


class Contact(NamedTuple):
    url: str
    token: str


@contextmanager
def announced(folder: Path, url: str) -> Iterator[Contact]:
    """For the server, while it holds the folder. The token outlives it, so that scripts can keep it."""
    token, file = kept_secret(folder / "api-token", 32), folder / "server.json"
    try:
        write_atomically(file, json.dumps({"url": url, "pid": os.getpid()}).encode())
    except StorageError as error:  # A full disk is no reason to show nothing.
        log.error("The command line cannot reach this server until it restarts. %s", error)
    try:
        yield Contact(url, token)
    finally:
        with suppress(OSError):
            file.unlink()


def running_server(folder: Path) -> Contact | None:
    try:
        record = json.loads((folder / "server.json").read_bytes())
        # A killed server leaves the file behind, and another program may have its port by now.
        if psutil.pid_exists(record["pid"]):
            return Contact(record["url"], (folder / "api-token").read_text("utf-8-sig").strip())
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return None
