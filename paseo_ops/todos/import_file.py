"""Reads a JSON file of any size that an export can have, unless it would fill the memory."""

import json
from pathlib import Path
from typing import Any

import psutil

from paseo_ops.daemon.wire import decode
from paseo_ops.errors import Refusal
from paseo_ops.words import size

COPIES_IN_MEMORY = 4
"""An import needs at least this many times the file's size."""
BYTES_A_CONTAINER = 64
"""What each parsed object or array takes on top of that, also an empty one."""


def load(file: Path) -> Any:
    try:
        needed = file.stat().st_size * COPIES_IN_MEMORY
        _check_memory(file, needed)
        data = file.read_bytes()
        _check_memory(file, needed + (data.count(b"{") + data.count(b"[")) * BYTES_A_CONTAINER)
        text = data.decode(json.detect_encoding(data))  # PowerShell's `>` writes UTF-16.
        del data
        return decode(text)
    except OSError as error:
        raise Refusal(f"{file} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise Refusal(f"{file} is not valid JSON: {error}.") from None
    except MemoryError:
        raise Refusal(f"There is not enough free memory to read {file}.") from None


def _check_memory(file: Path, needed: int) -> None:
    if needed > (free := psutil.virtual_memory().available):
        raise Refusal(f"Importing {file} takes at least {size(needed)} of memory, and this host has {size(free)} free.")
