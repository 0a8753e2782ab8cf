"""One alarm for each spell in which an agent holds too much memory or grows too fast, so that it is announced once."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from paseo_ops.storage.database import Database
from paseo_ops.storage.key_values import KeyValueStore

REARM = timedelta(minutes=30)
"""An alarm lasts until its agent has been clear of the limit for this long, so hovering near it raises only one."""


@dataclass(frozen=True)
class Alarm:
    raised_at: datetime
    last_at: datetime
    """When the agent was last too large or growing too fast."""
    too_large: bool
    """Whether the agent has passed the size limit during this alarm."""
    acknowledged: bool = False


class Alarms:
    def __init__(self, database: Database, on_change: Callable[[], None] = lambda: None) -> None:
        self._store = KeyValueStore(database, "alarm", Alarm, on_change)
        self._lock = threading.Lock()

    @property
    def items(self) -> Mapping[str, Alarm]:
        """The alarms by agent id."""
        return self._store.items

    def observe(self, at: datetime, too_large: Mapping[str, bool], holding: Collection[str]) -> None:
        """Updates the alarms. `too_large` has a key for each runaway agent, and `holding` each agent with a process."""
        with self._lock:
            kept = {key: each for key, each in self.items.items() if key in holding and at - each.last_at <= REARM}
            for key, large in too_large.items():
                alarm = kept.get(key, Alarm(at, at, large))
                # Passing the limit is news again, even if the growth was marked as seen.
                if large and not alarm.too_large:
                    alarm = replace(alarm, too_large=True, acknowledged=False)
                kept[key] = replace(alarm, last_at=at)
            changed = {key: each for key, each in kept.items() if each != self.items.get(key)}
            self._store.update(changed, self.items.keys() - kept, even_unsaved=True)

    def acknowledge(self, agent_id: str) -> None:
        with self._lock:
            if alarm := self.items.get(agent_id):
                self._store.update({agent_id: replace(alarm, acknowledged=True)})
