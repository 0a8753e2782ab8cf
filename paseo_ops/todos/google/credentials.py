"""An OAuth authorized-user file. It belongs to another program, so it is only ever read."""

import json
from dataclasses import dataclass, field
from pathlib import Path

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


def load_account(chosen: str) -> Account:
    file = Path(chosen.strip("\"'")).expanduser() if chosen else _only_file()
    try:
        if not file.is_file() or file.stat().st_size > MAX_BYTES:
            raise NotAllowed(f"There is no credentials file of at most {MAX_BYTES // 1000} kB at {file}.")
        record = json.loads(file.read_bytes())
    except OSError as error:
        raise NotAllowed(f"The credentials file {file} cannot be read: {error.strerror}.") from None
    except ValueError:
        raise NotAllowed(f"The credentials file {file} is empty or is not valid JSON.") from None
    record = record if isinstance(record, dict) else {}
    if missing := [key for key in KEYS if not (isinstance(record.get(key), str) and record[key].strip())]:
        raise NotAllowed(f"The credentials file {file} has no {' or '.join(missing)}. It must be an authorized user's.")
    # Some tools list no scopes; Google's answer then tells.
    scopes = record.get("scopes") or [SCOPE]
    if SCOPE not in (scopes if isinstance(scopes, list) else str(scopes).split()):
        raise NotAllowed(f"The credentials in {file} lack the scope {SCOPE}. Authorize again with Tasks access.")
    name, token_uri = record.get("account") or file.stem, record.get("token_uri") or TOKEN_URI
    return Account(str(name), str(token_uri), *(record[key].strip() for key in KEYS))


def _only_file() -> Path:
    folder = Path(DEFAULT_FOLDER).expanduser()
    files = sorted(file for file in folder.glob("*.json") if file.name != "oauth_states.json")
    if not files:
        raise NotAllowed(f"There is no account file in {folder}. Name a credentials file in Settings.")
    if len(files) > 1:
        names = ", ".join(file.name for file in files)
        raise NotAllowed(f"There are several account files in {folder} ({names}). Name one in Settings.")
    return files[0]
