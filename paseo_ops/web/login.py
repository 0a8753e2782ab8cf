"""The sign-in form."""

import html
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from string import Template
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from paseo_ops.actions.runner import Actor
from paseo_ops.storage.activity import ActivityLog, LogEntry
from paseo_ops.storage.folder import StorageError
from paseo_ops.web.access import LIFETIME, Access, Throttle

MAX_FORM_BYTES = 4_096
MAX_NAME = 60
PAGE = Template(files("paseo_ops.web").joinpath("login.html").read_text("utf-8"))


class Login:
    def __init__(self, access: Access, activity: ActivityLog, behind_proxy: bool) -> None:
        self._access = access
        self._activity = activity
        self._behind_proxy = behind_proxy
        self._throttle = Throttle()

    async def respond(self, request: Request) -> Response:
        wanted = request.query_params.get("next", "")
        onward = RedirectResponse(wanted if re.fullmatch(r"/[a-z]*(\?\S*)?", wanted) else "/", 303)
        if self._access.is_local(request.cookies):
            return onward
        if request.method != "POST":
            return onward if self._access.actor(request.cookies) else _form()
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_FORM_BYTES:
                return _form(f"The form is over its limit of {MAX_FORM_BYTES:,} bytes.", status=413)
        fields = dict(parse_qsl(body.decode(errors="replace")))
        name = " ".join(fields.get("name", "").split())
        if not 0 < len(name) <= MAX_NAME or not name.isprintable():
            return _form(f"Give your name, in at most {MAX_NAME} characters. The log shows it.", status=400)

        address = self.address(request)
        if wait := math.ceil(self._throttle.wait(address)):
            response = _form(f"Too many wrong passwords. Try again in {wait} s.", name, 429)
            response.headers["Retry-After"] = str(wait)
            return response
        if not (role := self._access.role_of(fields.get("password", ""))):
            self._throttle.failed(address)
            # Never log the name: anyone could write to the log with it, and people type passwords there by mistake.
            await self._log("Someone", address, "refused", "Wrong password.")
            return _form("That password is not right.", name, 401)
        # The new cookie replaces this browser's old one, which its open tabs would otherwise go on using.
        with suppress(StorageError):
            await run_in_threadpool(self._access.sign_out, request.cookies)
        await self._log(name, address, "done", f"Signed in as {role}.")
        onward.set_cookie(
            self._access.cookie,
            self._access.sign_in(name, role),
            int(LIFETIME.total_seconds()),
            secure=request.headers.get("origin", request.scope["scheme"]).startswith("https"),
            httponly=True,
            samesite="lax",
        )
        return onward

    def sign_out(self, actor: Actor, cookies: Mapping[str, str]) -> None:
        try:
            self._access.sign_out(cookies)
            message = "Signed out."
        except StorageError as error:
            message = f"Signed out, but only until the server restarts. {error}"
        self._activity.add(LogEntry(time.time(), actor.name, actor.address, "Sign out", "", "", "done", message))

    def address(self, request: HTTPConnection) -> str:
        # Uvicorn believes this header from any local process, which could then name a new address for each guess.
        if "x-forwarded-for" in request.headers and not self._behind_proxy:
            return "forwarded"
        return request.client.host if request.client else ""

    async def _log(self, who: str, address: str, outcome: str, message: str) -> None:
        entry = LogEntry(time.time(), who, address, "Sign in", "", "", outcome, message)
        await run_in_threadpool(self._activity.add, entry)


def _form(problem: str = "", name: str = "", status: int = 200) -> Response:
    page = PAGE.substitute(
        problem=html.escape(problem), name=html.escape(name), max_name=MAX_NAME, focus_name="" if name else "autofocus"
    )
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
