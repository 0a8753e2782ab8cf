"""The middleware that checks host, origin and sign-in. It is plain ASGI: Starlette's base class skips WebSockets."""

from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paseo_ops.web.access import Access
from paseo_ops.web.addresses import AllowedHosts, ConnectionOwner, is_same_origin
from paseo_ops.web.api.routes import PREFIX, Tokens

OPEN_PATHS = ("/login", "/healthz", "/metrics")  # The last of these checks its own token.
HEADERS = {
    # The backstop: should foreign text ever be drawn as Markdown, it still cannot make the browser fetch anything.
    "Content-Security-Policy": "img-src 'self' data: blob:; media-src 'self'; connect-src 'self' data: blob:; "
    "frame-ancestors 'none'; form-action 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
POLICY_VIOLATION = 1008


class Gate:
    def __init__(self, app: ASGIApp, rules: Callable[[], tuple[AllowedHosts, Access, Tokens]]) -> None:
        """`rules` is a function because middleware is built before the lifespan starts."""
        self._app = app
        self._rules = rules
        self._owner = ConnectionOwner()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        hosts, access, tokens = self._rules()
        if not access.required and await self._owner.is_own_user(HTTPConnection(scope)):
            scope = access.with_local_pass(scope)
        request = HTTPConnection(scope)
        refusal = _refusal(request, hosts, access, tokens)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if headers.get("content-type", "").startswith("text/html"):
                    headers["Cache-Control"] = "no-store"  # Back, after a sign-out, must come to the gate again.
            await send(message)

        async def receive_while_signed_in() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive" and not access.actor(request.cookies):
                await send({"type": "websocket.close", "code": POLICY_VIOLATION})
                return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}
            return message

        if scope["type"] == "http":
            with suppress(ClientDisconnect):  # A body that never finished is not a fault to log.
                await (refusal or self._app)(scope, receive, send_with_headers)
            return None
        if refusal:
            return await send({"type": "websocket.close", "code": POLICY_VIOLATION})
        return await self._app(scope, receive_while_signed_in, send)


def _refusal(request: HTTPConnection, hosts: AllowedHosts, access: Access, tokens: Tokens) -> Response | None:
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    if not hosts.admits(host):
        return PlainTextResponse(
            f"paseo-ops does not answer to the name {host!r}. Add it to PASEO_OPS_ALLOWED_HOSTS.", 403
        )
    if origin is not None and not is_same_origin(origin, host):
        return PlainTextResponse(
            "This request came from another site: its Origin differs from its Host. A proxy must pass Host on "
            "unchanged, and that name must be in PASEO_OPS_ALLOWED_HOSTS.",
            403,
        )
    path = request.scope["path"]
    if path.startswith(PREFIX):
        if isinstance(caller := tokens.caller(request), Response):
            return caller
        request.state.caller = caller
        return None
    if (request.scope["type"] == "http" and path in OPEN_PATHS) or access.actor(request.cookies):
        return None
    if "text/html" in request.headers.get("accept", ""):
        query = request.scope["query_string"].decode("latin-1")
        return RedirectResponse(f"/login?{urlencode({'next': f'{path}?{query}' if query else path})}", 303)
    return PlainTextResponse("Sign in at /login first.", 401)
