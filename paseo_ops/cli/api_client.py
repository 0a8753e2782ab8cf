"""Calling the API: through the server that holds the data folder, or with none, in this process."""

import json
import time
from contextlib import suppress
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from paseo_ops.config import Config
from paseo_ops.errors import OpsError
from paseo_ops.storage import folder
from paseo_ops.storage.contact import COMMAND_LINE, ServerContact, running_server
from paseo_ops.web.api.inputs import BadField

FOLDER_TIMEOUT = 15.0
"""How long to wait for the data folder while a server starts or stops, or another command holds it."""
REPLY_TIMEOUT = {"GET": 10.0, "POST": 300.0}


def call(method: Literal["GET", "POST"], route: str, fields: Any) -> Any:
    config, deadline = Config(), time.monotonic() + FOLDER_TIMEOUT
    while True:
        try:
            with folder.held(config.data_dir):
                pass  # Only the folder's lock proves that no server runs. Release it again before the slow imports.
            from paseo_ops.cli import offline

            return to_jsonable_python((offline.read if method == "GET" else offline.write)(config, route, fields))
        except folder.InUse:
            if contact := running_server(config.data_dir):
                with suppress(ConnectionRefusedError):
                    return _call_server(contact, method, route, fields)
            if time.monotonic() > deadline:
                raise OpsError(
                    f"A paseo-ops is using {config.data_dir}, and cannot be reached. If it was started before an "
                    "upgrade, restart it."
                ) from None
            time.sleep(0.05)


def _call_server(contact: ServerContact, method: str, route: str, fields: Any) -> Any:
    """Calls the running server over HTTP. Raises ConnectionRefusedError if nothing was sent."""
    import httpx  # Imported late: a command with no server never needs it.

    is_write = method == "POST"
    try:
        response = httpx.request(
            method,
            f"{contact.url}/api/v1/{route}",
            params=None if is_write else fields,
            content=json.dumps(fields) if is_write else None,
            headers={b"Authorization": f"Bearer {contact.token}".encode(), b"User-Agent": COMMAND_LINE.encode()},
            timeout=REPLY_TIMEOUT[method],
            trust_env=False,
            verify=False,  # The address is this machine's own, and a certificate names only the public one.
        )
        reply = response.json()
    except httpx.ConnectError:
        raise ConnectionRefusedError from None
    except (httpx.HTTPError, ValueError):
        doubt = " It may have done what was asked: check with paseo-ops list." if is_write else ""
        raise OpsError(f"The server at {contact.url} gave no answer.{doubt}") from None
    if response.is_success:
        return reply
    if response.status_code in (401, 429):
        raise OpsError("The server does not know the data folder's api-token, which has changed. Restart the server.")
    if field := reply.get("field"):
        raise BadField(field, reply["error"].removeprefix(f"{field}: "))
    raise OpsError(reply["error"])
