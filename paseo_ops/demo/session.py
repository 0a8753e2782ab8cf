"""One client's session with the simulated daemon: its subscriptions, and which handler gets each request."""

from collections.abc import Callable
from dataclasses import dataclass

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.agent import Push, SimAgent
from paseo_ops.demo.records import new_id
from paseo_ops.demo.world import World

Reply = tuple[str, Json]
RequestHandler = Callable[["Session", Json], Reply | None]
Forward = Callable[[str, Json], Json | None]
"""Turns a push into the payload that a subscription sends, or None if the subscription does not cover it."""

_HANDLERS: dict[str, tuple[RequestHandler, Reply | None]] = {}


class Invalid(Exception):
    """The request does not fit the schema."""


class Failed(Exception):
    pass


def handles(kind: str, failure: Reply | None = None) -> Callable[[RequestHandler], RequestHandler]:
    """`failure` is the reply that carries a `Failed`, where that is not `rpc_error`."""

    def register(handler: RequestHandler) -> RequestHandler:
        _HANDLERS[kind] = handler, failure
        return handler

    return register


@dataclass
class Session:
    world: World
    send: Push
    modern: bool
    capabilities: Json

    def __post_init__(self) -> None:
        self.subscriptions: dict[str, Forward] = {}
        self.owned = self.modern and bool(self.capabilities.get("owned_subscriptions"))
        """Whether subscriptions add up under ids that the daemon assigns, with nothing else pushed."""

    def handle(self, request: Json) -> Reply | None:
        rpc_error = {"requestType": request["type"], "code": "handler_error"}
        handler, failure = _HANDLERS.get(request["type"], (None, None))
        try:
            if handler is None:
                raise Invalid
            if (reply := handler(self, request)) is None:
                return None
            kind, payload = reply
        except (Invalid, KeyError):
            text = "Unknown request, try upgrading the daemon"
            kind, payload = "rpc_error", {**rpc_error, "error": text, "code": "unknown_schema"}
        except Failed as error:
            kind, payload = failure or ("rpc_error", rpc_error)
            payload = {**payload, "error": str(error) if failure else f"Request failed: {error}"}
        return kind, {**payload, "requestId": request.get("requestId")}

    def subscribe(self, slot: str, forward: Forward, requested_name: str | None = None) -> Json:
        """Subscribes, and returns the reply's fields. A legacy subscription replaces the last one in its slot."""
        if not self.owned:
            self.subscriptions[slot] = forward
            return {"subscriptionId": requested_name} if requested_name else {}
        if requested_name:
            raise Failed("Subscription IDs are assigned by the host")
        self.subscriptions[name := new_id()] = forward
        return {"subscriptionId": name}

    def push(self, kind: str, payload: Json) -> None:
        if kind == "agent_permission_resolved" and not self.owned:
            self.send(kind, payload)
        for name, forward in self.subscriptions.items():
            if (forwarded := forward(kind, payload)) is not None:
                self.send(kind, {**forwarded, "subscriptionId": name} if self.owned else forwarded)

    def agent(self, request: Json) -> SimAgent:
        if request["agentId"] not in self.world.agents:
            raise Failed(f"Agent not found: {request['agentId']}")
        return self.world.agents[request["agentId"]]


@handles("subscription.release.request")
def _release(session: Session, request: Json) -> Reply:
    if not session.modern:
        raise Invalid
    session.subscriptions.pop(request["subscriptionId"], None)
    return "subscription.release.response", {"subscriptionId": request["subscriptionId"]}
