"""Calling the API's operations: through the server that holds the data folder, or with none, in this process."""

import json
import time
from contextlib import ExitStack, suppress
from typing import Any, Literal

import httpx

from paseo_ops.config import Config
from paseo_ops.errors import OpsError
from paseo_ops.storage import folder
from paseo_ops.storage.contact import COMMAND_LINE, Contact, running_server
from paseo_ops.web.api.inputs import BadField

Operation = Literal["status", "todos", "add", "import_todos"]
ROUTES: dict[Operation, tuple[str, str]] = {
    "status": ("GET", "status"),
    "todos": ("GET", "todos"),
    "add": ("POST", "todos"),
    "import_todos": ("POST", "import"),
}
FOLDER_PATIENCE = 15.0
"""For a server that is starting or stopping, or for other commands."""
REPLY_PATIENCE = {"GET": 10.0, "POST": 120.0}


def call(operation: Operation, fields: Any) -> Any:
    config, deadline = Config(), time.monotonic() + FOLDER_PATIENCE
    while True:
        try:
            with folder.held(config.data_dir):
                pass  # Only the lock proves that no server runs. It is not kept through the slow imports.
            return _here(config, operation, fields)
        except folder.InUse:
            if contact := running_server(config.data_dir):
                with suppress(httpx.ConnectError):  # Nothing was sent.
                    return _through(contact, operation, fields)
            if time.monotonic() > deadline:
                raise OpsError(
                    f"A paseo-ops is using {config.data_dir}, and cannot be reached. If it was started before an "
                    "upgrade, restart it."
                ) from None
            time.sleep(0.05)


def _through(contact: Contact, operation: Operation, fields: Any) -> Any:
    method, route = ROUTES[operation]
    try:
        response = httpx.request(
            method,
            f"{contact.url}/api/v1/{route}",
            params=fields if method == "GET" else None,
            content=json.dumps(fields) if method == "POST" else None,
            headers={b"Authorization": f"Bearer {contact.token}".encode(), b"User-Agent": COMMAND_LINE.encode()},
            timeout=REPLY_PATIENCE[method],
            trust_env=False,
            verify=False,  # The address is this machine's own, and a certificate names only the public one.
        )
        reply = response.json()
    except httpx.ConnectError:
        raise
    except (httpx.HTTPError, ValueError):
        doubt = " It may have done what was asked: check with paseo-ops list." if method == "POST" else ""
        raise OpsError(f"The server at {contact.url} gave no answer.{doubt}") from None
    if response.is_success:
        return reply
    if field := reply.get("field"):
        raise BadField(field, reply["error"].removeprefix(f"{field}: "))
    raise OpsError(reply["error"])


def _here(config: Config, operation: Operation, fields: Any) -> Any:
    # Imported here: beside a server, a command needs none of it.
    from pydantic_core import to_jsonable_python

    from paseo_ops.actions.path import Actor
    from paseo_ops.services import Services
    from paseo_ops.web.api.operations import Operations

    with ExitStack() as lock, Services.idle(config, lock.enter_context(folder.held(config.data_dir))) as services:
        if operation == "status":
            lock.close()  # A server may want to start while this waits for a slow daemon.
            services.look_once()
            if (daemon := services.fleet().daemon).problem and not services.fleet().peers:
                raise OpsError(f"No connection to the Paseo daemon at {daemon.where}. {daemon.problem}")
        operations = Operations(services, Actor(COMMAND_LINE, "operator"), "")
        return to_jsonable_python(getattr(operations, operation)(fields))
