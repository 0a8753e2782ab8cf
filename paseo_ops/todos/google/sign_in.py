"""Getting credentials of our own, through Google's flow for installed apps."""

import json
import webbrowser
from pathlib import Path
from typing import Any

import requests
from google_auth_oauthlib.flow import InstalledAppFlow
from oauthlib.oauth2 import OAuth2Error

from paseo_ops.todos.google.credentials import SCOPE, read_record
from paseo_ops.todos.google.errors import NotAllowed

PATIENCE = 600
CLIENT_KEYS = ("client_id", "client_secret", "auth_uri", "token_uri")
WHERE = "In Google Cloud's console, create an OAuth client of the type Desktop app, and download its JSON."
CAUSES = {
    "access_denied": "Access was not granted. If Google blocked it, add your account to the app's test users.",
    "invalid_client": f"Google does not know this client, or its secret has changed. {WHERE}",
    "mismatching_state": "What came back was not the answer to this sign-in. Close older sign-in tabs, and try again.",
}
NO_TASKS = "Access to Tasks was not granted. Try again, and tick the box for Tasks."


def sign_in(client_file: Path, port: int, prompt: str) -> bytes:
    """An authorized-user file's content. `prompt` is printed, with the address to open in place of `{url}`."""
    flow = InstalledAppFlow.from_client_config(_client(client_file), [SCOPE])
    try:
        credentials = flow.run_local_server(
            host="127.0.0.1",
            port=port,
            open_browser=_has_browser(),
            authorization_prompt_message=prompt,
            success_message="You can close this tab. The terminal says how the sign-in went.",
            timeout_seconds=PATIENCE,
            prompt="consent",  # Without it, a second sign-in gets no refresh token.
        )
    except OAuth2Error as error:
        raise NotAllowed(CAUSES.get(error.error, f"Google refused the sign-in ({error.error}).")) from None
    except Warning:  # How oauthlib says that the scopes are not those asked for.
        raise NotAllowed(NO_TASKS) from None
    except AttributeError:  # How google-auth-oauthlib says that nobody came.
        raise NotAllowed(f"Nobody signed in within {PATIENCE // 60} minutes. Try again.") from None
    except requests.RequestException as error:
        raise NotAllowed(f"Google did not answer ({type(error).__name__}). Check the network.") from None
    except OSError as error:
        raise NotAllowed(f"Port {port} cannot be used: {error.strerror}. Choose another with --port.") from None
    if not credentials.refresh_token:
        raise NotAllowed("Google gave no lasting access. Remove the app from your account's connections, and retry.")
    record = {key: getattr(credentials, key) for key in ("refresh_token", "client_id", "client_secret", "token_uri")}
    return json.dumps(record | {"scopes": [SCOPE], "account": "the one from google-login"}, indent=2).encode()


def _client(file: Path) -> dict[str, Any]:
    record = read_record(file, "OAuth client file")
    if "web" in record:
        raise NotAllowed(f"{file} is for a web application, which cannot sign in from a terminal. {WHERE}")
    if "refresh_token" in record:
        raise NotAllowed(f"{file} already holds a sign-in. Name it as the credentials file in Settings.")
    client = record.get("installed")
    if not (isinstance(client, dict) and all(isinstance(client.get(key), str) for key in CLIENT_KEYS)):
        raise NotAllowed(f"{file} is not an OAuth client file. {WHERE}")
    return {"installed": client}


def _has_browser() -> bool:
    """Not one that would take over the terminal, as Lynx does over ssh: the flow only listens once it has returned."""
    try:
        return type(webbrowser.get()) is not webbrowser.GenericBrowser
    except webbrowser.Error:
        return False
