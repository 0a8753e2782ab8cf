"""How a command finds the server that holds a data folder. Whoever can read the folder may write through it."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from paseo_ops.storage.folder import StorageError, kept_secret, read_secret, write_atomically

log = logging.getLogger(__name__)

COMMAND_LINE = "Command line"
"""The name that the action log shows for a change made from the command line."""


class ServerContact(NamedTuple):
    url: str
    token: str


@contextmanager
def announced(folder: Path, url: str) -> Iterator[ServerContact]:
    """Publishes the server's URL in the data folder for the block. The token outlives it, so scripts can keep it."""
    token, file = kept_secret(folder / "api-token"), folder / "server.json"
    try:
        write_atomically(file, json.dumps({"url": url, "pid": os.getpid()}).encode())
    except StorageError as error:  # A full disk is no reason to show nothing.
        log.error("The command line cannot reach this server until it restarts. %s", error)
    try:
        yield ServerContact(url, token)
    finally:
        with suppress(OSError):
            file.unlink()


def running_server(folder: Path) -> ServerContact | None:
    try:
        record = json.loads((folder / "server.json").read_bytes())
        url, is_alive = record["url"], psutil.pid_exists(record["pid"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if not is_alive:  # A killed server leaves the file behind, and another program may have its port by now.
        return None
    if not (token := read_secret(file := folder / "api-token")):
        raise StorageError(f"{file} is missing or damaged. Restart the server, which then makes a new one.")
    return ServerContact(url, token)
