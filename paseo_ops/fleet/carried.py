"""What one snapshot takes over from the last, so that a change costs little however many agents are closed."""

from collections.abc import Mapping
from typing import NamedTuple

from paseo_ops.crew.forest import Forest
from paseo_ops.crew.state import State
from paseo_ops.daemon.handshake import Server


class Carried(NamedTuple):
    server: Server
    facts: tuple[Mapping[str, object], ...]
    """Each by agent. The state of one that is not loaded changes only when one of these does."""
    states: Mapping[str, State]
    forest: Forest
    lineage: Forest

    def outdated(self, facts: tuple[Mapping[str, object], ...]) -> set[str]:
        changed = set[str]()
        for before, now in zip(self.facts, facts, strict=True):
            if now is not before:
                changed |= {key for key, value in now.items() if before.get(key) is not value}
                changed |= before.keys() - now.keys()
        return changed
