"""The secrets that the server generates once and keeps in the data folder."""

import logging
import secrets
from contextlib import suppress
from pathlib import Path

from paseo_ops.storage.folder import StorageError, set_aside, write_atomically

log = logging.getLogger(__name__)

RANDOM_BYTES = {"password": 15, "cookie-key": 32, "api-token": 32}
MIN_CHARACTERS = 15
"""The shortest secret that a person may put in place of a generated one."""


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
    shortest = MIN_CHARACTERS if text.endswith("\n") else len(_generate(file))
    return secret if len(secret) >= shortest and secret.isprintable() else None


def _generate(file: Path) -> str:
    return secrets.token_urlsafe(RANDOM_BYTES[file.name])
