"""One open socket to the daemon, and its subscriptions to agents' streams."""

import json
import logging
import socket as sockets
import threading
import uuid
from collections.abc import Callable, Iterator, Set
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection

from paseo_ops.daemon.errors import NoReply, Rejected, Unreachable
from paseo_ops.daemon.wire import Json, decode

log = logging.getLogger(__name__)
FOLLOW = "agent.timeline.set_subscription.request"


@dataclass(frozen=True)
class Message:
    type: str
    payload: Json

    def result(self) -> Json:
        """The payload of a reply, unless it is one of the daemon's ways of saying no."""
        if self.payload.get("code") == "unknown_schema":
            raise Rejected(f"The daemon does not know this request, or a field of it is invalid ({self._what()}).")
        if isinstance(error := self.payload.get("error"), dict):  # Checkout requests report errors in this shape.
            raise Rejected(str(error.get("message")))
        failed = self.payload.get("accepted") is False or self.payload.get("status") == "agent_create_failed"
        if failed or self.type == "rpc_error" or self.payload.get("error"):
            raise Rejected(str(self.payload.get("error") or f"The daemon did not accept {self._what()}."))
        return self.payload

    def _what(self) -> str:
        return str(self.payload.get("requestType", self.type))


class Connection:
    """A reader thread hands replies to their callers, and queues all else in order."""

    def __init__(self, socket: ClientConnection, silence: float) -> None:
        self.pushes: SimpleQueue[Message | Callable[[Any], bool] | None] = SimpleQueue()
        """All but awaited replies, then None when the socket closes. Mirror changes queue here too, to keep order."""
        self.problem = "The daemon closed the connection. It may be restarting."
        """Why the connection ended, once it has."""
        self._socket = socket
        self._silence = silence
        self._waiting: dict[str, Future[Message]] = {}
        threading.Thread(target=self._read, name="daemon-reader", daemon=True).start()

    def request(self, kind: str, fields: Json, timeout: float) -> Json:
        with self.pending_request(kind, fields) as reply:
            try:
                return reply.result(timeout).result()
            except TimeoutError:
                raise no_reply(timeout) from None

    @contextmanager
    def pending_request(self, kind: str, fields: Json) -> Iterator[Future[Message]]:
        request_id = fields.get("requestId") or str(uuid.uuid4())
        reply = self._waiting[request_id] = Future[Message]()
        try:
            self.send(kind, {**fields, "requestId": request_id})
            yield reply
        finally:
            self._waiting.pop(request_id, None)

    def send(self, kind: str, fields: Json) -> None:
        """Sends without waiting. Any reply arrives in order among the pushes."""
        self._write({"type": "session", "message": {"type": kind, **fields}})

    def ping(self) -> None:
        self._write({"type": "ping"})

    def close(self) -> None:
        self._socket.close()

    def _write(self, frame: Json) -> None:
        try:
            self._socket.send(json.dumps(frame))
        except ConnectionClosed:
            raise Unreachable(self.problem) from None

    def _read(self) -> None:
        try:
            while True:
                frame = self._socket.recv(self._silence)
                if isinstance(frame, str) and (message := _unwrap(frame)):
                    reply = self._waiting.pop(str(message.payload.get("requestId")), None)
                    (reply.set_result if reply else self.pushes.put)(message)
        except ConnectionClosed:
            pass
        except TimeoutError:
            self.problem = "The daemon stopped answering. Check that it is not hung, or restart it."
            # A polite close would queue behind any write that is stuck on the hung daemon's full buffer.
            with suppress(OSError):
                self._socket.socket.shutdown(sockets.SHUT_RDWR)
        finally:
            self.pushes.put(None)
            for reply in list(self._waiting.values()):
                reply.set_exception(NoReply("The connection to the daemon was lost before it replied."))


def no_reply(timeout: float) -> NoReply:
    return NoReply(f"The daemon did not reply within {timeout:.0f} s.")


def _unwrap(frame: str) -> Message | None:
    try:
        value: Any = decode(frame)
    except ValueError:
        log.warning("The daemon sent a frame that is not JSON. It was skipped.")
        return None
    match value:
        case {"type": "session", "message": {"type": str(kind), "payload": dict(payload)}}:
            return Message(kind, payload)
    return None


class LegacySubscriptions:
    """Before Paseo 0.8, a socket has one list of followed agents, which every request replaces."""

    def __init__(self, connection: Connection, timeout: float) -> None:
        self._connection = connection
        self._timeout = timeout

    def follow_only(self, agent_ids: Set[str]) -> None:
        self._connection.request(FOLLOW, {"agentIds": sorted(agent_ids)}, self._timeout)


class OwnedSubscriptions:
    """From Paseo 0.8, the daemon names each subscription, they add up, and each is released by its name."""

    def __init__(self, connection: Connection, timeout: float) -> None:
        self._connection = connection
        self._timeout = timeout
        self._groups: dict[str, Set[str]] = {}
        """The agents of each subscription. No agent is in two, which would double every chunk of its stream."""

    def follow_only(self, agent_ids: Set[str]) -> None:
        """Keeps a subscription while any of its agents is wanted: it cannot shrink, and swaps lose or repeat chunks."""
        if new := frozenset(agent_ids).difference(*self._groups.values()):
            try:
                reply = self._connection.request(FOLLOW, {"agentIds": sorted(new)}, self._timeout)
            except NoReply:
                # The subscription may exist under an id that never arrived. Only closing the socket ends it.
                self._connection.close()
                raise
            self._groups[str(reply.get("subscriptionId"))] = new
        for name in [name for name, group in self._groups.items() if group.isdisjoint(agent_ids)]:
            del self._groups[name]
            self._release(name)

    def _release(self, name: str) -> None:
        self._connection.send("subscription.release.request", {"subscriptionId": name, "requestId": str(uuid.uuid4())})


Subscriptions = LegacySubscriptions | OwnedSubscriptions
