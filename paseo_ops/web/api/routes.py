"""The API over HTTP: who may call it, by bearer token or sign-in cookie, and its routes."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response

from paseo_ops.actions.runner import Actor
from paseo_ops.daemon.wire import decode
from paseo_ops.errors import OpsError
from paseo_ops.peers.model import STATUS_PATH
from paseo_ops.services import Services
from paseo_ops.storage.contact import COMMAND_LINE
from paseo_ops.web.access import Access, Throttle, is_secret
from paseo_ops.web.api.inputs import BadField, KeyReused
from paseo_ops.web.api.reads import Reads
from paseo_ops.web.api.writes import WRITES, Writes

PREFIX = "/api/"
ADVICE = "Send PASEO_OPS_READ_TOKEN to read, or the data folder's api-token to write, as a Bearer token."
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
READS: dict[str, Callable[[Reads, Any], object]] = {
    STATUS_PATH: Reads.status,
    "/api/v1/agents": Reads.agents,
    "/api/v1/todos": Reads.todos,
}
MAX_BODY_BYTES = 4_000_000


def error(status: int, message: str, field: str | None = None, **headers: str) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse({"error": message} | ({"field": field} if field else {}), status, challenge | named)


def bearer_token(request: HTTPConnection) -> str | None:
    """The request's bearer token, decoded as UTF-8. Starlette reads every header as Latin-1."""
    scheme, _, token = request.headers.get("authorization", "").encode("latin-1").partition(b" ")
    return token.strip().decode(errors="replace") if scheme.lower() == b"bearer" else None


class Tokens:
    def __init__(
        self, access: Access, write_token: str, read_token: str, address_of: Callable[[HTTPConnection], str]
    ) -> None:
        self._access = access
        self._write_token = write_token
        self._read_token = read_token.strip()
        self._address_of = address_of
        # Separate from the sign-in form's throttle, so that a peer's old token cannot lock its user out.
        self._throttle = Throttle()

    def caller(self, request: HTTPConnection) -> Actor | Response:
        """The caller, or an error response. Only the data folder's token can write, never a page or a cookie."""
        address = self._address_of(request)
        if (offered := bearer_token(request)) is None:
            person = self._access.actor(request.cookies, address)
            if person and request.scope.get("method") in ("GET", "HEAD"):
                return Actor(person.name, "viewer", address)
            return error(401, f"This needs a token. {ADVICE}")
        # The write token skips the throttle: it is too long to guess, and commands must work during guessing.
        if is_secret(offered, self._write_token):
            is_command = request.headers.get("user-agent") == COMMAND_LINE
            return Actor(COMMAND_LINE if is_command else "API", "operator", address)
        if wait := math.ceil(self._throttle.wait(address)):
            return error(429, f"Too many wrong tokens. Try again in {wait} s.", Retry_After=str(wait))
        if is_secret(offered, self._read_token):
            return Actor("API", "viewer", address)
        self._throttle.failed(address)
        return error(401, f"That token is not right. {ADVICE}")


async def respond(services: Services, request: Request) -> Response:
    path, method = request.scope["path"], request.method.replace("HEAD", "GET")
    allowed = [name for name, routes in (("GET", READS), ("POST", WRITES)) if path in routes]
    if not allowed:
        return error(404, f"There is no such route. These are: {', '.join(READS | WRITES)}.")
    if method not in allowed:
        return error(405, f"This route takes {' and '.join(allowed)}.", Allow=", ".join(allowed))
    actor: Actor = request.state.caller
    if method == "GET":
        reads = Reads(services.fleet(), services.todos.damage, str(request.base_url), actor.can_act)
        return await run_in_threadpool(_answer, partial(READS[path], reads, dict(request.query_params)))
    if not actor.can_act:
        return error(403, "This token can only read. Writing takes the data folder's api-token.")

    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return error(413, f"body: It is over the limit of {MAX_BODY_BYTES // 10**6} MB.", "body")

    def write() -> object:
        writes = Writes(
            services.actions.todos, services.actions.queue, services.runner, actor, services.config.paseo_home
        )
        result = WRITES[path](writes, _fields(body, request.headers.get("idempotency-key")))
        services.publisher.publish()  # Publish now, so that the caller's next read has the change.
        return result

    return await run_in_threadpool(_answer, write, 201)


def _fields(body: bytearray, idempotency_key: str | None) -> Any:
    try:
        fields = decode(body.decode("utf-8-sig"))
    except ValueError as fault:
        raise BadField("body", f"It is not valid JSON: {fault}.") from None
    keyed = idempotency_key is not None and isinstance(fields, dict)
    return fields | {"idempotency_key": idempotency_key} if keyed else fields


def _answer(operation: Callable[[], object], status: int = 200) -> Response:
    try:
        content = to_json(operation(), inf_nan_mode="null")
    except BadField as fault:
        return error(409 if isinstance(fault, KeyReused) else 400, str(fault), fault.field)
    except OpsError as fault:
        return error(503, str(fault))
    return Response(content, status, {"Cache-Control": "no-store"}, "application/json")
