"""An OAuth authorized-user file. It may belong to another program, so the sync only ever reads it."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paseo_ops.todos.google.errors import NotAllowed

SCOPE = "https://www.googleapis.com/auth/tasks"
TOKEN_URI = "https://oauth2.googleapis.com/token"
DEFAULT_FOLDER = "~/.google_workspace_mcp/credentials"
KEYS = ("refresh_token", "client_id", "client_secret")
MAX_BYTES = 100_000


@dataclass(frozen=True)
class Account:
    name: str
    token_uri: str
    refresh_token: str = field(repr=False)
    client_id: str = field(repr=False)
    client_secret: str = field(repr=False)


def own_file(data_dir: Path) -> Path:
    """Where `paseo-ops google-login` keeps what it gets."""
    return data_dir / "google-credentials.json"


def chosen_or_own(chosen: str, data_dir: Path) -> str:
    return chosen.strip() or (str(own_file(data_dir)) if own_file(data_dir).exists() else "")


def load_account(chosen: str) -> Account:
    chosen = chosen.strip(" \"'")  # A file manager's "Copy as path" adds quotes.
    # `Path.expanduser` raises for an unknown user.
    file = Path(os.path.expanduser(chosen)) if chosen else _only_file()  # noqa: PTH111
    record = read_record(file, "credentials file")
    if "installed" in record:
        raise NotAllowed(f"{file} is an OAuth client file. Sign in with it first: paseo-ops google-login FILE")
    if missing := [key for key in KEYS if not (isinstance(record.get(key), str) and record[key].strip())]:
        raise NotAllowed(f"The credentials file {file} has no {' or '.join(missing)}. It must be an authorized user's.")
    # Tools write a list, one string or no scopes at all; with none, Google's answer tells.
    scopes = record.get("scopes") or record.get("scope") or SCOPE
    if SCOPE not in re.findall(r"[\w:/.-]+", str(scopes)):
        raise NotAllowed(f"The credentials in {file} lack the scope {SCOPE}. Authorize again with Tasks access.")
    name, token_uri = record.get("account") or file.stem, record.get("token_uri") or TOKEN_URI
    return Account(str(name), str(token_uri), *(record[key].strip() for key in KEYS))


def read_record(file: Path, noun: str) -> dict[str, Any]:
    try:
        if not file.is_file():
            raise NotAllowed(f"There is no {noun} at {file}. Check its path.")
        if file.stat().st_size > MAX_BYTES:
            raise NotAllowed(f"{file} is over {MAX_BYTES // 1000} kB, which no {noun} is.")
        record = json.loads(file.read_bytes())
    except OSError as error:
        raise NotAllowed(f"The {noun} {file} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        where = f" (line {error.lineno})" if isinstance(error, json.JSONDecodeError) and error.doc else ""
        raise NotAllowed(f"The {noun} {file} is empty or is not valid JSON{where}.") from None
    return record if isinstance(record, dict) else {}


def _only_file() -> Path:
    folder = Path(DEFAULT_FOLDER).expanduser()
    files = sorted(file for file in folder.glob("[!.]*.json") if file.name != "oauth_states.json")
    if not files:
        raise NotAllowed(
            f"Nobody has signed in to Google, and there is no account file in {folder}. Run paseo-ops google-login, "
            "or name a credentials file in Settings."
        )
    if len(files) > 1:
        names = ", ".join(file.name for file in files)
        raise NotAllowed(f"There are several account files in {folder} ({names}). Name one in Settings.")
    return files[0]
