"""Subscriptions on one socket, in whichever of its two ways the daemon keeps them.

From 0.8 they are *owned*: the daemon names each, they add up, and each is released by its name. Before, a socket has
one list of followed agents, which every request replaces.
"""

import uuid
from collections.abc import Set

from paseo_ops.daemon.connection import Connection
from paseo_ops.daemon.errors import NoReply

FOLLOW = "agent.timeline.set_subscription.request"


class LegacySubscriptions:
    def __init__(self, connection: Connection, timeout: float) -> None:
        self._connection = connection
        self._timeout = timeout

    def follow_only(self, agent_ids: Set[str]) -> None:
        self._connection.request(FOLLOW, {"agentIds": sorted(agent_ids)}, self._timeout)


class OwnedSubscriptions:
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
