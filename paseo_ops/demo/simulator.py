"""The simulated daemon's server: the real wire protocol on loopback, and a PASEO_HOME that points to it."""

import asyncio
import json
import os
import secrets
import socket
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from paseo_ops.daemon.wire import Json
from paseo_ops.demo import records, requests  # noqa: F401  Importing it registers the handlers.
from paseo_ops.demo.session import Session
from paseo_ops.demo.world import World

P = ParamSpec("P")
T = TypeVar("T")


class Simulator:
    """A simulated daemon. It behaves as Paseo 0.5 or, with `modern`, as the sources of 0.8 to 0.16 say."""

    def __init__(self, home: Path, *, modern: bool = False, password: str = "", socket_path: str = "") -> None:
        self.world = World()
        self.home = home
        self.modern = modern
        self.password = password
        self.server_id = f"srv_{secrets.token_hex(6)}"
        self.requests: Counter[str] = Counter()
        self.sessions: list[Session] = []
        # Faults and settings that a test can switch.
        self.mcp_enabled = True
        self.starting = False
        self.hung = False
        self.unanswered: set[str] = set()
        """Request types that are carried out but get no reply."""
        self.overtaking: dict[str, Callable[[], object]] = {}
        """By request type: what someone else does just before the next one arrives."""

        self._credential = ""
        self._outboxes: list[asyncio.Queue[str | None]] = []
        if socket_path:
            self._socket = socket.create_server(socket_path, family=socket.AF_UNIX)
        else:
            self._socket = socket.create_server(("127.0.0.1", 0))
        self.address = socket_path or f"127.0.0.1:{self._socket.getsockname()[1]}"
        app = Starlette(routes=[WebSocketRoute("/ws", self._serve), Route("/mcp/agents", self._mcp, methods=["POST"])])
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws_ping_interval=None))
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._thread = threading.Thread(target=self._run, name="simulator", daemon=True)

    def __enter__(self) -> Self:
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "paseo.pid").write_text(json.dumps({"pid": os.getpid(), "listen": self.address}))
        (self.home / "server-id").write_text(self.server_id)
        self._issue_credential()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()
        self.world.end_processes()

    def do(self, change: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs a change to the world on its own thread, at a later stamp than the change before it."""

        async def call() -> T:
            await asyncio.sleep(0.001)  # Stamps count milliseconds, and a scripted turn can take less than one.
            return change(*args, **kwargs)

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result()

    def send_raw(self, frame: str | None) -> None:
        """Sends this to every client; None hangs up."""
        for outbox in list(self._outboxes):
            self._loop.call_soon_threadsafe(outbox.put_nowait, frame)

    def go_away(self) -> None:
        """Drops its clients and refuses new ones until `come_back`. Agents go on working."""
        self.starting = True
        self.send_raw(None)

    def come_back(self) -> None:
        self.starting = False

    def restart(self, crash: bool = False) -> None:
        def shut_down() -> None:
            """Shuts down in one step, since a daemon that is closing its agents answers no more requests."""
            self.world.shut_down(crash)
            self._issue_credential()
            for outbox in self._outboxes:
                outbox.put_nowait(None)

        self.do(shut_down)

    def _issue_credential(self) -> None:
        if self.modern:
            self._credential = secrets.token_urlsafe()
            (self.home / "local-credential").write_text(self._credential)

    def _run(self) -> None:
        with self._runner:
            self._runner.run(self._server.serve([self._socket]))

    async def _serve(self, client: WebSocket) -> None:
        if self.starting:
            await client.send_denial_response(Response(status_code=503))
            return
        offered = next(iter(client.scope["subprotocols"]), None)
        await client.accept(offered)
        with suppress(WebSocketDisconnect):
            hello = await client.receive_json()
            if self._admits(offered, hello.get("auth")):
                await self._converse(client, hello.get("capabilities", {}))
                return
            if self.modern:
                await client.send_json({"type": "hello.rejected", "reason": "incorrect_password"})
            was_sent_one = offered or (self.modern and "auth" in hello)
            await client.close(4401, "Incorrect password" if was_sent_one else "Password required")

    def _admits(self, subprotocol: str | None, auth: Any) -> bool:
        modern = (
            {"kind": "password", "password": self.password},
            {"kind": "localCredential", "token": self._credential},
        )
        return not self.password or subprotocol == f"paseo.bearer.{self.password}" or (self.modern and auth in modern)

    async def _converse(self, client: WebSocket, capabilities: Json) -> None:
        outbox: asyncio.Queue[str | None] = asyncio.Queue()

        def send(kind: str, payload: Json) -> None:
            if not self.hung:
                outbox.put_nowait(json.dumps({"type": "session", "message": {"type": kind, "payload": payload}}))

        async def write() -> None:
            with suppress(WebSocketDisconnect, RuntimeError):
                while (frame := await outbox.get()) is not None:
                    await client.send_text(frame)
                await client.close()

        session = Session(self.world, send, self.modern, capabilities)
        features = records.FEATURES + (("ownedSubscriptions",) if self.modern else ())
        info = {"serverId": self.server_id, "hostname": "simulator", "version": "0.16.0" if self.modern else "0.5.0"}
        send("status", {"status": "server_info", **info, "features": dict.fromkeys(features, True)})
        writer = asyncio.create_task(write())
        self._outboxes.append(outbox)
        self.sessions.append(session)
        self.world.listeners.append(session.push)
        try:
            while (received := await client.receive())["type"] == "websocket.receive":
                frame = json.loads(received["text"])
                if self.hung:
                    continue
                if frame["type"] == "ping":
                    outbox.put_nowait('{"type": "pong"}')
                    continue
                self.overtaking.pop(frame["message"]["type"], lambda: None)()
                reply = session.handle(frame["message"])
                self.requests[frame["message"]["type"]] += 1
                if reply and frame["message"]["type"] not in self.unanswered:
                    send(*reply)
        finally:
            self.world.listeners.remove(session.push)
            self._outboxes.remove(outbox)
            self.sessions.remove(session)
            writer.cancel()

    async def _mcp(self, request: Request) -> Response:
        if not self.mcp_enabled:
            return Response(status_code=404)
        if self.password and request.headers.get("authorization") != f"Bearer {self.password}":
            return JSONResponse({"error": "Unauthorized"}, 401)
        call = await request.json()
        if call["method"] == "tools/list":
            return _mcp_reply(call, {"tools": [{"name": "kill_agent"}]})
        agent_id = call["params"]["arguments"]["agentId"]
        self.requests["kill_agent"] += 1
        result: Json = {"content": [{"type": "text", "text": "{}"}], "structuredContent": {"success": True}}
        if (agent := self.world.agents.get(agent_id)) and agent.loaded:
            agent.close()
        elif not self.modern:
            result = {"content": [{"type": "text", "text": f"Unknown agent '{agent_id}'"}], "isError": True}
        return _mcp_reply(call, result)


def _mcp_reply(call: Json, result: Json) -> Response:
    data = json.dumps({"result": result, "jsonrpc": "2.0", "id": call["id"]})
    return Response(f"event: message\ndata: {data}\n\n", media_type="text/event-stream")
