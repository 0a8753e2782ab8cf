"""Sending an answer to an agent's request, and learning whether it was the one that counted.

With owned subscriptions the daemon replies to an answer. A legacy socket gets only a refusal, or a broadcast of how the
request was resolved, which can be of someone else's answer and which OpenCode 1 never sends.
"""

import re
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress

from paseo_ops.daemon.client import DaemonClient
from paseo_ops.daemon.connection import Message, no_reply
from paseo_ops.daemon.errors import AlreadyAnswered, DaemonError, Rejected
from paseo_ops.daemon.wire import Json

POLL_SECONDS = 0.3
NOT_PENDING = re.compile("No pending|no longer pending")  # Each provider has its own words.


def answer(client: DaemonClient, agent_id: str, request_id: str, response: Json, pending: Callable[[], bool]) -> None:
    """Raises AlreadyAnswered if another answer won. `pending` asks the daemon whether the request is still open."""
    if reply := _send(client, {"agentId": agent_id, "requestId": request_id, "response": response}, pending):
        _check_it_counted(client, agent_id, request_id, response, reply)
    # OpenCode 1 broadcasts no resolution, so only this tells a second tab how the request was answered.
    client.resolutions.note(agent_id, request_id, response["behavior"])


def _check_it_counted(client: DaemonClient, agent_id: str, request_id: str, response: Json, reply: Message) -> None:
    try:
        resolution = reply.result().get("resolution")
    except Rejected as error:
        if not NOT_PENDING.search(str(error)):
            raise
        # The daemon refuses the second answer at once, and broadcasts the first later, if at all.
        raise AlreadyAnswered(client.resolutions.behavior(agent_id, request_id, POLL_SECONDS)) from None
    if isinstance(resolution, dict) and resolution != response:
        raise AlreadyAnswered(resolution.get("behavior"))


def _send(client: DaemonClient, fields: Json, pending: Callable[[], bool]) -> Message | None:
    """The daemon's reply, or None if the request went away with no refusal, which would have arrived by then."""
    replies = bool(client.view.server and client.view.server.offers("ownedSubscriptions"))
    deadline, gone = time.monotonic() + client.timing.request, False
    with client.connection.pending_request("agent_permission_response", fields) as reply:
        while not wait([reply], POLL_SECONDS).done:
            if gone:
                return None
            if time.monotonic() > deadline:
                raise no_reply(client.timing.request)
            with suppress(DaemonError):  # A failed poll says nothing about the answer.
                gone = not replies and not pending()
        return reply.result()
