"""How the latest requests were resolved, by anyone, so that a person whose answer came second can be told."""

import threading
from collections import OrderedDict

from paseo_ops.daemon.connection import Message

KEPT = 500


class Resolutions:
    def __init__(self) -> None:
        self._heard = threading.Condition()
        self._behaviors: OrderedDict[tuple[str, str], str] = OrderedDict()

    def take(self, message: Message) -> None:
        """Records a resolution from an agent's stream. OpenCode 1 sends none: its requests just stop being pending."""
        match message.payload:
            case {
                "agentId": str(agent_id),
                "event": {"type": "permission_resolved", "requestId": str(key), "resolution": {"behavior": str(how)}},
            }:
                self.note(agent_id, key, how)

    def note(self, agent_id: str, request_id: str, behavior: str) -> None:
        with self._heard:
            self._behaviors[agent_id, request_id] = behavior
            if len(self._behaviors) > KEPT:
                self._behaviors.popitem(last=False)
            self._heard.notify_all()

    def behavior(self, agent_id: str, request_id: str, timeout: float = 0) -> str | None:
        """How a request was resolved: "allow", "deny" or None if unknown. A withdrawn request also reads "deny"."""
        with self._heard:
            return self._heard.wait_for(lambda: self._behaviors.get((agent_id, request_id)), timeout)
