"""Sends each notice once, through Apprise."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from paseo_ops.actions.path import Action, Actor
from paseo_ops.errors import OpsError
from paseo_ops.fleet.notices import LOW_MEMORY, Notice, notices
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop
from paseo_ops.storage.marks import Marks

if TYPE_CHECKING:
    from apprise import Apprise

log = logging.getLogger(__name__)

LINES = 15
RETRY_SECONDS = 60.0
LONGEST_RETRY_SECONDS = 3_600.0
REARM = timedelta(minutes=30)
"""Low memory has no identity: it is a new event once it has been over for this long."""
MARKS_KEPT = 5_000
"""By count and not by age, so that a clock that jumps makes it forget nothing."""


class NotSent(OpsError):
    pass


class Notifier:
    burst_seconds = 5.0

    def __init__(self, urls: str, fleet: Callable[[], Fleet], sent: Marks[datetime], own_url: str) -> None:
        self.enabled = bool(urls)
        self.problem: str | None = None
        self.loop = Loop("notifier", self._step, rest=0.5)
        self._urls = urls
        self._fleet = fleet
        self._sent = sent
        self._own_url = own_url
        self._send_at: float | None = None
        self._failures = 0

    def test(self) -> Action:
        def run(actor: Actor) -> str:
            self._send(f"{self._sender}: test", f"Notifications work.\n{self._link('')}")
            return "Sent."

        return Action("Send a test notification", "notifications", "Notifications", run)

    def _step(self) -> float | None:
        if not self.enabled:
            return None
        fleet = self._fleet()
        present = {each.key: each for each in notices(fleet) if fleet.daemon.connected or each.kind == "memory"}
        self._age_marks(fleet, set(present))
        due = [each for each in present.values() if each.key not in self._sent.items]
        due = [each for each in due if each.kind in fleet.settings.notify_kinds]
        if not due:
            self._send_at = None
            return None
        self._send_at = self._send_at or time.monotonic() + self.burst_seconds
        if (wait := self._send_at - time.monotonic()) > 0:
            return wait
        # Marked first: a crash may then cost a notice, but cannot repeat one.
        self._mark({each.key: fleet.now for each in due})
        try:
            self._send(*self._compose(due))
        except NotSent as error:
            log.warning("%s", error)
            self._mark({}, [each.key for each in due])
            wait = min(RETRY_SECONDS * 2 ** min(self._failures, 10), LONGEST_RETRY_SECONDS)
            self._send_at, self._failures = time.monotonic() + wait, self._failures + 1
            return wait
        self._send_at, self._failures = None, 0
        return None

    def _age_marks(self, fleet: Fleet, present: set[str]) -> None:
        marks = self._sent.items
        # Low memory's mark holds when it was last seen. With no sample, it is not known to be over.
        if (last_low_at := marks.get(LOW_MEMORY)) and fleet.recent_sample:
            age = fleet.now - last_low_at
            if age < timedelta(0) or (LOW_MEMORY in present and age > REARM / 10):
                self._mark({LOW_MEMORY: fleet.now})
            elif age > REARM:
                self._mark({}, [LOW_MEMORY])
        oldest = []
        if len(marks) > MARKS_KEPT and fleet.daemon.connected:
            oldest = sorted(marks.keys() - present, key=marks.__getitem__)[: len(marks) - MARKS_KEPT]
        self._mark({}, oldest)  # Even with none: it saves what a full disk left unsaved.

    def _mark(self, sent: Mapping[str, datetime], unsent: Iterable[str] = ()) -> None:
        """A full disk is a bad time to fall silent. At worst, a restart before it has room again repeats a notice."""
        self._sent.update(sent, unsent, even_unsaved=True)

    def _compose(self, due: list[Notice]) -> tuple[str, str]:
        lines = [each.text for each in due[:LINES]] + [f"And {len(due) - LINES} more."] * (len(due) > LINES)
        pages = {each.page for each in due}
        title = self._sender if len(due) == 1 else f"{self._sender}: {len(due)} updates"
        return title, "\n".join([*lines, self._link(pages.pop() if len(pages) == 1 else "")])

    @property
    def _sender(self) -> str:
        return f"paseo-ops on {self._fleet().host_name}"

    def _link(self, page: str) -> str:
        return f"{(self._fleet().settings.dashboard_url or self._own_url).rstrip('/')}/{page}"

    @cached_property
    def _services(self) -> "Apprise":
        # Imported here: it is large, and notifications are off by default.
        import apprise

        # Its log lines can hold the URLs, which hold tokens.
        logging.getLogger("apprise").disabled = True
        services = apprise.Apprise()
        if not services.add(self._urls):
            raise NotSent(
                "PASEO_OPS_NOTIFY is not set."
                if not self._urls
                else "PASEO_OPS_NOTIFY has a URL that Apprise does not know."
            )
        return services

    def _send(self, title: str, body: str) -> None:
        try:
            with self._services.notify(body, title, body_format="text") as outcome:
                results = [bool(each) for each in outcome]
            # If one service took it, trying again would repeat it there.
            if not any(results):
                raise NotSent("No service in PASEO_OPS_NOTIFY accepted the notification. Check its URLs.")
        except NotSent as error:
            self.problem = str(error)
            raise
        self.problem = None if all(results) else "A service in PASEO_OPS_NOTIFY did not accept the last notification."
