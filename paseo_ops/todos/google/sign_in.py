"""Getting credentials of our own, through Google's flow for installed apps."""

import json
import threading
import webbrowser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any
from urllib.parse import parse_qs

import requests
from google_auth_oauthlib.flow import InstalledAppFlow
from oauthlib.oauth2 import OAuth2Error

from paseo_ops.todos.google.credentials import SCOPE, read_record
from paseo_ops.todos.google.errors import NotAllowed

TIMEOUT = 600
CLIENT_KEYS = ("client_id", "client_secret", "auth_uri", "token_uri")
WHERE = "In Google Cloud's console, create an OAuth client of the type Desktop app, and download its JSON."
CAUSES = {
    "access_denied": "Access was not granted. If Google blocked it, add your account to the app's test users.",
    "invalid_client": f"Google does not know this client, or its secret has changed. {WHERE}",
    "mismatching_state": "What came back was not the answer to this sign-in. Close older sign-in tabs, and try again.",
}
NO_TASKS = "Access to Tasks was not granted. Try again, and tick the box for Tasks."


class _AnswerServer(ThreadingHTTPServer):
    """Waits for the browser's redirect. The library's own server takes any first connection for it, also a probe."""

    answers: SimpleQueue[str]

    def wait_for_answer(self) -> str:
        self.answers = SimpleQueue()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        try:
            return self.answers.get(timeout=TIMEOUT)
        finally:
            self.shutdown()

    def handle_error(self, *_: object) -> None:
        """A probe that resets its connection is not worth a traceback."""


class _AnswerHandler(BaseHTTPRequestHandler):
    server: _AnswerServer

    def do_GET(self) -> None:
        query = self.path.partition("?")[2]
        if not parse_qs(query).keys() & {"code", "error"}:
            self.send_error(404)
            return
        try:
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(b"You can close this tab. The terminal says how the sign-in went.")
        finally:
            self.server.answers.put(query)

    def log_message(self, *_: object) -> None:
        """Logs nothing, since the request holds the authorization code."""


def sign_in(client_file: Path, port: int, prompt: str) -> bytes:
    """An authorized-user file's content. `prompt` is printed, with the address to open in place of `{url}`."""
    flow = InstalledAppFlow.from_client_config(_client(client_file), [SCOPE])
    try:
        with _AnswerServer(("127.0.0.1", port), _AnswerHandler) as server:
            flow.redirect_uri = f"http://127.0.0.1:{server.server_port}/"
            # Without "consent", a second sign-in gets no refresh token.
            url, _ = flow.authorization_url(prompt="consent")
            print(prompt.format(url=url), flush=True)
            if _has_browser():
                webbrowser.open(url, new=1)
            query = server.wait_for_answer()
        # oauthlib reads the query, but only from an https address.
        flow.fetch_token(authorization_response=f"https://127.0.0.1/?{query}")
    except OAuth2Error as error:
        raise NotAllowed(CAUSES.get(error.error, f"Google refused the sign-in ({error.error}).")) from None
    except Warning:  # oauthlib raises this if the granted scopes differ.
        raise NotAllowed(NO_TASKS) from None
    except Empty:
        raise NotAllowed(f"Nobody signed in within {TIMEOUT // 60} minutes. Try again.") from None
    except requests.RequestException as error:
        raise NotAllowed(f"Google did not answer ({type(error).__name__}). Check the network.") from None
    except OSError as error:
        raise NotAllowed(f"Port {port} cannot be used: {error.strerror}. Choose another with --port.") from None
    if not (credentials := flow.credentials).refresh_token:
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
    """Whether there is a graphical browser. One such as Lynx would take over the terminal and block the sign-in."""
    try:
        return type(webbrowser.get()) is not webbrowser.GenericBrowser
    except webbrowser.Error:
        return False
