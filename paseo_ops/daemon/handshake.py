"""Opening the WebSocket and saying hello, in the one way that old and new daemons both accept."""

import json
import re
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect, unix_connect

from paseo_ops.daemon.address import Address
from paseo_ops.daemon.errors import PasswordRefused, Unreachable
from paseo_ops.daemon.wire import Json, Wire, decode

TIMEOUT = 10.0
MAX_FRAME = 64 << 20  # Replies are not chunked: a page of agents is 350 KB or more.
PASSWORD_REFUSED = 4401
HTTP_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
NEWEST_READ = (0, 16)
"""The latest release whose source this client was checked against."""
HELLO = {
    "type": "hello",
    "clientType": "cli",
    "protocolVersion": 1,
    "appVersion": "0.12.0",  # Without one, the daemon hides the agents of most providers.
    "capabilities": {
        "selective_agent_timeline": True,
        "all_providers": True,
        "hello_rejection": True,
        "background_agents": True,  # From 0.15 a listing's `includeBackground` needs it.
        # Without these two, such rows are left out of a timeline, and each leaves a hole in its sequence numbers.
        "timeline_notifications": True,
        "plugin_timeline_items": True,
        "owned_subscriptions": True,  # 0.5 ignores it. Later daemons drop the other way after 2027-03-09.
    },
}
HTTP_CAUSES = {
    503: "The daemon is still starting.",
    403: "The daemon refuses this host name. Use its IP address, or add the name to the daemon's hostnames.",
}


class Server(Wire):
    server_id: str
    version: str | None = None
    features: Json | None = None

    @property
    def release(self) -> tuple[int, int] | None:
        """The major and minor version, for display only. Features are detected with `offers`."""
        found = re.match(r"v?(\d+)\.(\d+)", self.version or "")
        return (int(found[1]), int(found[2])) if found else None

    def offers(self, feature: str) -> bool:
        return bool((self.features or {}).get(feature))


@contextmanager
def open_socket(address: Address, password: str, credential: str = "") -> Iterator[tuple[ClientConnection, Server]]:
    hello: Json = {**HELLO, "clientId": f"paseo-ops-{uuid.uuid4()}"}
    options: dict[str, Any] = {"open_timeout": TIMEOUT, "close_timeout": 1, "max_size": MAX_FRAME}
    options |= {"ping_interval": None, "compression": None, "proxy": None}
    if password:
        hello["auth"] = {"kind": "password", "password": password}
        # 0.5 reads only the subprotocol, which can hold only the characters of an HTTP token.
        if HTTP_TOKEN.fullmatch(password):
            options["subprotocols"] = [f"paseo.bearer.{password}"]
    elif credential:
        hello["auth"] = {"kind": "localCredential", "token": credential}

    with ExitStack() as stack:
        try:
            url = address.url("ws", "/ws")
            path = address.socket_path
            socket = stack.enter_context(unix_connect(path, url, **options) if path else connect(url, **options))
            socket.send(json.dumps(hello))
            server = _await_server_info(socket)
        except (OSError, WebSocketException, ValueError, KeyError, TypeError) as error:
            raise _explain(error, address, password) from None
        yield socket, server


def _await_server_info(socket: ClientConnection) -> Server:
    while True:
        frame = decode(socket.recv(TIMEOUT))
        if frame["type"] == "session" and frame["message"]["type"] == "status":
            payload = frame["message"]["payload"]
            if payload["status"] == "server_info":
                return Server.model_validate(payload)


def _explain(error: Exception, address: Address, password: str) -> Unreachable:
    match error:
        case ConnectionClosed(rcvd=close) if close and close.code == PASSWORD_REFUSED:
            return PasswordRefused(_password_advice(address, password, close.reason))
        case ConnectionClosed():
            return Unreachable(f"The daemon closed the connection at hello ({error}).")
        case InvalidStatus(response=response):
            other = f"It answered HTTP {response.status_code}, so it may not be a Paseo daemon. Check PASEO_HOST."
            return Unreachable(HTTP_CAUSES.get(response.status_code, other))
        case TimeoutError():
            return Unreachable(f"It did not answer within {TIMEOUT:.0f} s. Check that the daemon is not hung.")
        case OSError():
            return Unreachable(
                f"Nothing answers there ({error.strerror or error}). Start it with 'paseo daemon start', "
                "or point PASEO_HOST or PASEO_HOME at the one that you run."
            )
    return Unreachable("What answers there does not speak Paseo's protocol. Check PASEO_HOST.")


def _password_advice(address: Address, password: str, reason: str) -> str:
    as_meant = address.password.replace(" ", "+") or password
    # A password that is no HTTP token was sent only in the hello, which a daemon giving this reason has not read.
    if password and reason == "Password required" and not HTTP_TOKEN.fullmatch(as_meant):
        return (
            "This daemon is too old to be sent a password that holds a character such as / or =, even the right one. "
            "Give it one of only letters, digits, - and _ with 'paseo daemon set-password' (or in its own "
            "PASEO_PASSWORD), restart it, and set PASEO_PASSWORD here to that. Or upgrade Paseo to 0.10 or later."
        )
    if " " in address.password:
        return (
            "The daemon refused the password in PASEO_HOST, where a + stands for a space. Write each + as %2B, or "
            "move the password to PASEO_PASSWORD; then restart paseo-ops."
        )
    cause = "The daemon refused the password." if password else "The daemon needs a password."
    place = "the password in PASEO_HOST" if address.password else "PASEO_PASSWORD"
    return f"{cause} Set {place} to the daemon's password and restart paseo-ops."
