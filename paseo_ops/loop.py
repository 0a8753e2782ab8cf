"""Background threads: one that repeats, and one for a single call."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from paseo_ops.errors import OWN_FAULT, OpsError

log = logging.getLogger(__name__)

T = TypeVar("T")

RETRY_SECONDS = 5.0
TOLERATED_FAILURES = 1


class Loop:
    """Calls `step` until stopped. A step returns the seconds until the next, or None to wait for `wake`.

    Steps are at least `rest` seconds apart, so a burst of wakes becomes one step. One that raises is tried again.
    """

    def __init__(
        self,
        name: str,
        step: Callable[[], float | None],
        rest: float = 0.0,
        last_step: Callable[[], None] = lambda: None,
    ) -> None:
        self.name = name
        self.problem: str | None = None
        """Why the steps keep failing, until one succeeds."""
        self.on_problem: Callable[[], None] = lambda: None
        self._step = step
        self._rest = rest
        self._last_step = last_step
        self._woken = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()
        # A step that waits on a slow peer must not hold up the exit; every write is safe to cut off.
        self._thread.join(timeout=3)

    def _run(self) -> None:
        last_error, failures = "", 0
        while True:
            self._woken.clear()
            if self._stopped.is_set():
                self._last_step()
                return
            try:
                pause, last_error, failures, problem = self._step(), "", 0, None
            except Exception as error:
                if repr(error) != last_error:
                    log.error("%s: %s", self.name, error, exc_info=not isinstance(error, OpsError))
                pause, last_error, failures = RETRY_SECONDS, repr(error), failures + 1
                cause = str(error) if isinstance(error, OpsError) else OWN_FAULT
                problem = cause if failures > TOLERATED_FAILURES else None
            if problem != self.problem:
                self.problem = problem
                self.on_problem()
            self._stopped.wait(self._rest)
            self._woken.wait(pause)


def in_background(call: Callable[[], T]) -> Future[T]:
    """Runs the call on a daemon thread, which cannot hold up the server's exit."""
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="lookup", daemon=True).start()
    return future
