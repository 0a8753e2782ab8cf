"""The API's routes. The gate has already authenticated the caller."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from paseo_ops.actions.runner import Actor
from paseo_ops.daemon.wire import decode
from paseo_ops.errors import OpsError
from paseo_ops.peers.status import STATUS_PATH
from paseo_ops.services import Services
from paseo_ops.web.api.inputs import BadField, KeyReused
from paseo_ops.web.api.reads import Reads
from paseo_ops.web.api.tokens import error
from paseo_ops.web.api.writes import Writes

METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
READS: dict[str, Callable[[Reads, Any], object]] = {
    STATUS_PATH: Reads.status,
    "/api/v1/agents": Reads.agents,
    "/api/v1/todos": Reads.todos,
}
WRITES: dict[str, Callable[[Writes, Any], object]] = {
    "/api/v1/todos": Writes.add,
    "/api/v1/queue": Writes.enqueue,
    "/api/v1/import": Writes.import_todos,
    "/api/v1/project": Writes.project,
}
MAX_BODY_BYTES = 4_000_000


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
        services.publisher.publish()  # The caller's next read must have it.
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
