"""What pages read from the daemon beyond the mirror. Answers are shared, so more viewers make no more requests."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from paseo_ops.daemon.checkouts import check_directory, is_repository
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.provider import Provider
from paseo_ops.daemon.workspace import PaseoProject
from paseo_ops.errors import OpsError
from paseo_ops.loop import in_background
from paseo_ops.workers.conversations import Conversations

T = TypeVar("T")

PROBE_SECONDS = 10.0


class Lookups:
    """Cached reads of the daemon. A slow one returns None, and calls `on_change` when its answer arrives."""

    def __init__(self, commands: Commands, on_change: Callable[[], None]) -> None:
        self.conversations = Conversations(commands)
        self._commands = commands
        self._on_change = on_change
        self._lock = threading.Lock()
        self._answers: dict[str, tuple[float, Future[Any]]] = {}

    def catalog(self) -> tuple[list[Provider], list[PaseoProject]] | None:
        return self._shared("catalog", 3, lambda: (self._probed(), self._commands.projects()), PROBE_SECONDS + 2)

    def providers(self) -> list[Provider] | None:
        """The providers with only a brief wait, for pages. Dialogs use `catalog`, which waits longer."""
        return self._shared("providers", 30, self._probed, 0.3)

    def check_directory(self, directory: str, for_worktree: bool = False) -> None:
        """Asks the daemon about a directory, blocking. Raises a Refusal if it cannot be used."""
        check_directory(self._commands.client, directory, for_worktree)

    def is_outside_git(self, directory: str) -> bool:
        """Whether the directory is known to exist outside any git repository, and so can have no worktree."""
        with suppress(OpsError):
            self.check_directory(directory)
            return not is_repository(self._commands.client, directory)
        return False

    def _probed(self) -> list[Provider]:
        """Waits for the providers to finish loading. The daemon probes them only when it is first asked."""
        deadline = time.monotonic() + PROBE_SECONDS
        while True:
            providers = self._commands.providers()
            if not any(each.loading for each in providers) or time.monotonic() > deadline:
                return providers
            time.sleep(0.25)

    def _shared(self, key: str, max_age: float, read: Callable[[], T], timeout: float) -> T | None:
        with self._lock:
            asked_at, answer = self._answers.get(key, (0.0, None))
            failed = answer is not None and answer.done() and answer.exception() is not None
            if answer is None or (answer.done() and time.monotonic() - asked_at > (3 if failed else max_age)):
                asked_at, answer = self._answers[key] = time.monotonic(), in_background(read)
                answer.add_done_callback(lambda _: time.monotonic() - asked_at > timeout and self._on_change())
        with suppress(TimeoutError):
            result: T = answer.result(max(0, asked_at + timeout - time.monotonic()))
            return result
        return None
