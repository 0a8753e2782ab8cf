"""Authenticates the API's callers, by bearer token or sign-in cookie."""

import math
from collections.abc import Callable

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response

from paseo_ops.actions.runner import Actor
from paseo_ops.storage.contact import COMMAND_LINE
from paseo_ops.web.access import Access, Throttle, is_secret

PREFIX = "/api/"
ADVICE = "Send PASEO_OPS_READ_TOKEN to read, or the data folder's api-token to write, as a Bearer token."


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
