"""Reads a JSON file of any size that an export can have, and refuses junk before it has filled the memory."""

import json
import re
from pathlib import Path
from typing import Any

import psutil

from paseo_ops.daemon.wire import decode
from paseo_ops.errors import Refusal
from paseo_ops.todos.model import MAX_TODOS
from paseo_ops.words import size

COPIES_IN_MEMORY = 4
"""An import needs at least this many times the file's size."""
FREE_VALUES = 500_000
LEAST_CHARACTERS_A_VALUE = 8
"""An export has over 15, even with no white space. Parsed, each of a run of `{}` takes twenty times its length."""

_STRING_OR_SIGN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([][{},])', re.DOTALL)


def load(file: Path) -> Any:
    try:
        needed, memory = file.stat().st_size * COPIES_IN_MEMORY, psutil.virtual_memory().total
        if needed > memory:
            raise Refusal(
                f"Importing {file} takes at least {size(needed)} of memory, and this host has {size(memory)}."
            )
        data = file.read_bytes()
        text = data.decode(json.detect_encoding(data))  # PowerShell's `>` writes UTF-16.
        del data
        _check_shape(file, text)
        return decode(text)
    except OSError as error:
        raise Refusal(f"{file} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise Refusal(f"{file} is not valid JSON: {error}.") from None
    except MemoryError:
        raise Refusal(f"There is not enough free memory to read {file}.") from None


def _check_shape(file: Path, text: str) -> None:
    depth = values = records = 0
    for match in _STRING_OR_SIGN.finditer(text):
        if not (sign := match[1]):
            continue
        depth += (sign in "[{") - (sign in "]}")
        values += sign in "[{,"
        records += depth == 2 and sign == ","
        if records > 2 * MAX_TODOS:
            raise Refusal(f"{file} holds more than {2 * MAX_TODOS:,} todos. There can be at most {MAX_TODOS:,}.")
        if values > FREE_VALUES + match.start() // LEAST_CHARACTERS_A_VALUE:
            raise Refusal(
                f"{file} is not a todo file: it holds over {FREE_VALUES:,} records with next to nothing in them."
            )
