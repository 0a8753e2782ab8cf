"""Timeouts and limits for idle connections. Uvicorn has none, and Streamlit passes on none of its options."""

import asyncio
import logging
import signal
import socket
import time
from typing import Any, ClassVar

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

SILENCE_SECONDS = 10.0
MAX_WAITING = 200
"""The most connections awaiting a request. With `BACKLOG`, it is well under the usual 1,024 descriptors."""
BACKLOG = 128
GRACE_SECONDS = 2.5
"""How long requests under way may take at a shutdown."""
REPEAT_SECONDS = 60.0


class TimeoutProtocol(H11Protocol):
    """Drops a connection whose request does not come, and the one that has waited longest when too many wait."""

    _waiting: ClassVar[dict["TimeoutProtocol", asyncio.TimerHandle]] = {}

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # asyncio does this itself only for a socket that names its protocol, which Streamlit's does not. Without it the
        # second part of any answer waits some 40 ms for the first to be acknowledged.
        if (connection := transport.get_extra_info("socket")).family in (socket.AF_INET, socket.AF_INET6):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._wait()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self not in self.connections:  # The connection is a WebSocket now, though h11 still awaits a body.
            self._stop_waiting()
        elif self.conn.their_state is h11.SEND_BODY:
            self._wait()  # A body may take as long as it keeps coming. Headers may not.
        elif self.conn.their_state is not h11.IDLE:
            self._stop_waiting()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.conn.their_state in (h11.IDLE, h11.SEND_BODY) and self in self.connections:
            self._wait()

    def shutdown(self) -> None:
        if self.conn.their_state is h11.SEND_BODY:
            self._drop()
        else:
            super().shutdown()

    def _wait(self) -> None:
        self._stop_waiting()
        self._waiting[self] = self.loop.call_later(SILENCE_SECONDS, self._drop)
        if len(self._waiting) > MAX_WAITING:
            next(iter(self._waiting))._drop()

    def _stop_waiting(self) -> None:
        if timer := self._waiting.pop(self, None):
            timer.cancel()

    def _drop(self) -> None:
        self._stop_waiting()
        self.transport.close()


class _OncePerMinute(logging.Filter):
    """Drops repeated log lines: asyncio logs each accept that lacks a descriptor, and Uvicorn each bad request."""

    def __init__(self) -> None:
        super().__init__()
        self._last: tuple[str, float] = ("", 0.0)

    def filter(self, record: logging.LogRecord) -> bool:
        text, now = record.getMessage(), time.monotonic()
        if text == self._last[0] and now - self._last[1] < REPEAT_SECONDS:
            return False
        self._last = text, now
        return True


def limit_connections() -> None:
    """Installs the limits. Call it as the lifespan starts, which is before the server accepts anything."""
    # The signal handler is the only way to reach the server that Streamlit made.
    handler: Any = signal.getsignal(signal.SIGTERM)
    if isinstance(server := getattr(handler, "__self__", None), uvicorn.Server):
        server.config.http_protocol_class = TimeoutProtocol
        server.config.backlog = BACKLOG
        server.config.timeout_graceful_shutdown = GRACE_SECONDS  # type: ignore[assignment]
    for name in ("asyncio", "uvicorn.error"):
        logging.getLogger(name).addFilter(_OncePerMinute())
