"""Which workspace an open Crew page turns to next."""

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping

from paseo_ops.daemon.workspace import Workspace
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop
from paseo_ops.storage.folder import StorageError
from paseo_ops.storage.key_values import KeyValueStore

log = logging.getLogger(__name__)

RETRY_SECONDS = 2.0
PAUSE_SECONDS = 3.0
"""The pause between two workspaces, so that each is on screen for a moment."""


class AutoOpen:
    def __init__(self, fleet: Callable[[], Fleet], opened: KeyValueStore[bool], on_ready: Callable[[], None]) -> None:
        self.loop = Loop("auto-open", self._step)
        self._fleet = fleet
        self._stored = opened
        self._on_ready = on_ready
        self._lock = threading.RLock()
        self._opened = set(opened.items)
        self._known: Mapping[str, Workspace] | None = None
        self._queue: dict[str, float] = {}  # When each workspace was queued.
        self._next_at = 0.0
        self._announced: list[str] = []

    def due(self, since: float = -math.inf) -> str | None:
        """The workspace to open now, if any. `since`, on the monotonic clock, skips older ones."""
        with self._lock:
            if time.monotonic() < self._next_at or not self._fleet().settings.auto_open:
                return None
            return next((key for key, at in self._queue.items() if at > since), None)

    def take(self, since: float = -math.inf) -> str | None:
        """Hands the workspace that is due to the first page that asks."""
        with self._lock:
            if not (workspace_id := self.due(since)):
                return None
            del self._queue[workspace_id]
            self._opened.add(workspace_id)
            self._next_at = time.monotonic() + PAUSE_SECONDS
        self._save(workspace_id, retry=True)
        self.loop.wake()
        return workspace_id

    def _save(self, workspace_id: str, retry: bool) -> None:
        try:
            self._stored.update({workspace_id: True})
        except StorageError as error:
            if retry:
                threading.Timer(RETRY_SECONDS, self._save, (workspace_id, False)).start()
            else:
                log.error("Auto open could not store that it opened %s. %s", workspace_id, error)

    def _step(self) -> float | None:
        with self._lock:
            fleet = self._fleet()
            workspaces = fleet.daemon.workspaces
            if not fleet.settings.auto_open:
                self._known, self._queue, self._announced = None, {}, []
            elif fleet.daemon.connected and workspaces is not self._known:
                known = workspaces if self._known is None else self._known
                changed = (key for key, workspace in workspaces.items() if known.get(key) != workspace)
                wanted = {key: self._queue.get(key, time.monotonic()) for key in (*self._queue, *changed)}
                self._queue = {key: at for key, at in wanted.items() if key in workspaces and key not in self._opened}
                self._known = workspaces
            if not self._queue or list(self._queue) == self._announced:
                return None
            if (wait := self._next_at - time.monotonic()) > 0:
                return wait
            self._announced = list(self._queue)
        self._on_ready()
        return None
