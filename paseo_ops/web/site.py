"""The server's own part of the app: its lifespan, routes and middleware."""

import asyncio
import logging
import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from datetime import datetime
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from paseo_ops.config import Config, reveal
from paseo_ops.errors import OpsError, Refusal
from paseo_ops.loop import in_background
from paseo_ops.services import Services
from paseo_ops.storage.contact import announced
from paseo_ops.storage.folder import read_secret
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.web.access import Access, is_secret
from paseo_ops.web.addresses import AllowedHosts, Listening
from paseo_ops.web.api import routes
from paseo_ops.web.api.routes import PREFIX, Tokens, bearer_token
from paseo_ops.web.connections import limit_connections
from paseo_ops.web.downloads import MEMORY_CSV, REPORT_CSV, REPORT_MARKDOWN, download, memory_csv, report_file
from paseo_ops.web.gate import Gate
from paseo_ops.web.login import Login
from paseo_ops.web.metrics import FleetMetrics

STOP_SECONDS = 2.0


class Site:
    # The lifespan sets these, before any request.
    services: Services
    access: Access
    listening: Listening
    login: Login

    def __init__(self, option: Callable[[str], Any]) -> None:
        """`option` reads Streamlit's configuration, which is final only once the lifespan starts."""
        self._option = option
        self._announced_sign_in = False
        self.middleware = [Middleware(Gate, lambda: (self._hosts, self.access, self._tokens))]
        self.routes = [
            Route("/login", self._log_in, methods=["GET", "POST"]),
            Route("/healthz", self._health),
            Route("/metrics", self._metrics),
            Route(f"{PREFIX}{{rest:path}}", self._api, methods=routes.METHODS),
            Route(MEMORY_CSV, lambda _: download("memory.csv", memory_csv(self.services.fleet()), "text/csv")),
            *(Route(path, lambda it: report_file(self.services, it)) for path in (REPORT_CSV, REPORT_MARKDOWN)),
        ]

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        limit_connections()
        stack = ExitStack()
        try:
            await asyncio.to_thread(self._start, stack)
        except OpsError as error:
            print(f"paseo-ops cannot start. {error}", file=sys.stderr, flush=True)
            os._exit(1)  # Whatever is raised here, Uvicorn buries under a traceback.
        try:
            yield
        finally:
            try:
                await asyncio.wait_for(asyncio.shield(asyncio.wrap_future(in_background(stack.close))), STOP_SECONDS)
            except TimeoutError:
                # After Ctrl+C, Python would wait for the thread that hangs. Every write is safe to cut off.
                os._exit(0)

    def _start(self, stack: ExitStack) -> None:
        option, config = self._option, Config()
        if option("server.baseUrlPath").strip("/"):
            raise Refusal(
                "It must be at the root of its host: unset server.baseUrlPath, and give it a name of its own."
            )
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logging.getLogger("paseo_ops").addHandler(handler)

        tls = bool(option("server.sslCertFile"))
        self.listening = Listening(option("server.address") or "", option("server.port"), tls)
        self.services = services = stack.enter_context(Services.running(config, self.listening.urls()[0]))
        ended = KeyValueStore(services.database, "signed-out", datetime)
        self.access = Access(config, self.listening, lambda: services.client.has_password, ended)
        self._hosts = AllowedHosts(f"{config.paseo_ops_allowed_hosts} {self.listening.address}")
        self.login = Login(self.access, services.stored.activity, bool(config.paseo_ops_allowed_hosts.strip()))
        contact = stack.enter_context(announced(config.data_dir, self.listening.from_this_host()))
        self._tokens = Tokens(self.access, contact.token, reveal(config.paseo_ops_read_token), self.login.address)
        print(f"paseo-ops is at {' or '.join(self.listening.urls())}", flush=True)
        self._announce_sign_in()
        services.publisher.listeners.add(self._announce_sign_in)

    def _announce_sign_in(self) -> None:
        if self.access.required and not self._announced_sign_in:
            self._announced_sign_in = True
            print(self._password_notice(), flush=True)

    def _password_notice(self) -> str:
        """Only a terminal is shown the password itself. A service's output goes to a log, which others may read."""
        if not (file := self.access.password_file):
            return "Sign in with the password in PASEO_OPS_PASSWORD."
        password = self.access.passwords["operator"]
        is_saved = read_secret(file) == password
        if sys.stdout.isatty():
            kept = f"kept in {file}" if is_saved else "until the next start: it could not be saved"
            return f"Sign in with the password {password} ({kept})"
        if is_saved:
            return f"Sign in with the password in {file}"
        return f"Nobody can sign in as an operator: {file} could not be saved. Set PASEO_OPS_PASSWORD, and restart."

    async def _log_in(self, request: Request) -> Response:
        return await self.login.respond(request)

    async def _api(self, request: Request) -> Response:
        return await routes.respond(self.services, request)

    async def _health(self, request: Request) -> Response:
        daemon = "connected" if self.services.fleet().daemon.connected else "disconnected"
        failing = [worker.name for worker in self.services.health().failing]
        return JSONResponse({"daemon": daemon} | ({"failing_workers": failing} if failing else {}))

    def _metrics(self, request: Request) -> Response:
        expected = reveal(self.services.config.paseo_ops_metrics_token).strip()
        if not (self.access.is_local(request.cookies) or is_secret(bearer_token(request) or "", expected)):
            advice = "Set PASEO_OPS_METRICS_TOKEN on the server, and send it as a Bearer token."
            return PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})
        metrics = FleetMetrics(self.services.fleet(), self.services.health())
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_LATEST)
