"""Sends each notification once, through Apprise."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from paseo_ops.actions.runner import Action, Actor
from paseo_ops.clock import EPOCH
from paseo_ops.errors import OpsError
from paseo_ops.fleet.notifications import LOW_MEMORY, QUEUE, SUMMARY, Notification, notifications
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop
from paseo_ops.storage.key_values import KeyValueStore

if TYPE_CHECKING:
    from apprise import NotifyBase

log = logging.getLogger(__name__)

LINES = 15
RETRY_SECONDS = 60.0
MAX_RETRY_SECONDS = 3_600.0
REARM = timedelta(minutes=30)
"""How long memory must stay above the floor before a new shortage is announced."""
SENT_KEYS_KEPT = 5_000
"""How many sent keys to keep. A count, unlike an age, forgets nothing when the clock jumps."""

UNKNOWN_URL = "PASEO_OPS_NOTIFY has a URL that Apprise does not know."
_RENDER_MARKDOWN = ("Discord", "Guilded", "Mattermost", "Zulip")
"""Apprise passes plain text to these services unescaped, and they read it as Markdown."""
_MARKDOWN_WORD = re.compile(r"""(?<![^\s"])(?=[^\s"]*[_*~\\])(?![^\s"]*(?:://|`))[^\s"]+""")
"""A word that Markdown would change, unless it is an address or already code."""


class NotSent(OpsError):
    pass


class _Retry(NamedTuple):
    at: float
    """When it was attempted, on the monotonic clock."""
    failures: int


class Notifier:
    burst_seconds = 5.0

    def __init__(self, urls: str, fleet: Callable[[], Fleet], sent: KeyValueStore[datetime], own_url: str) -> None:
        self.enabled = bool(urls)
        self.problem: str | None = None
        self.loop = Loop("notifier", self._step, rest=0.5)
        self._urls = urls
        self._fleet = fleet
        self._sent = sent
        self._own_url = own_url
        self._send_at: float | None = None
        self._retries: dict[str, _Retry] = {}

    def test(self) -> Action:
        def run(actor: Actor) -> str:
            self._send(f"{self._sender}: test", f"Notifications work.\n{self._link('')}")
            return f"Sent. {self.problem or ''}".rstrip()

        return Action("Send a test notification", "notifications", "Notifications", run)

    def _step(self) -> float | None:
        if not self.enabled:
            return None
        fleet = self._fleet()
        last_summary = max((at for key, at in self._sent.items.items() if key.startswith(SUMMARY)), default=EPOCH)
        present = {
            each.key: each
            for each in notifications(fleet, last_summary)
            if fleet.daemon.connected or each.kind == "memory" or each.key.startswith(QUEUE)
        }
        self._expire_sent(fleet, set(present))
        due = [each for each in present.values() if each.key not in self._sent.items]
        due = [each for each in due if each.kind in fleet.settings.notify_kinds]
        self._retries = {key: retry for key, retry in self._retries.items() if key in present}
        # Retry a refused batch separately: its text may be the cause, and must not hold up later notifications.
        batches: dict[_Retry, list[Notification]] = {}
        if fresh := [each for each in due if each.key not in self._retries]:
            self._send_at = self._send_at or time.monotonic() + self.burst_seconds
            batches[_Retry(self._send_at, 0)] = fresh
        else:
            self._send_at = None
        for each in due:
            if retry := self._retries.get(each.key):
                batches.setdefault(retry, []).append(each)
        if not batches:
            return None
        first = min(batches)
        if (wait := first.at - time.monotonic()) > 0:
            return wait
        if not first.failures:
            self._send_at = None
        self._deliver(batches[first], first.failures, fleet.now)
        return 0.0

    def _deliver(self, batch: list[Notification], failures: int, now: datetime) -> None:
        keys = [each.key for each in batch]
        # Record before sending, so that a crash may lose a notification but cannot repeat one.
        self._record_sent(dict.fromkeys(keys, now))
        try:
            self._send(*self._compose(batch))
        except NotSent as error:
            log.warning("%s", error)
            self._record_sent({}, keys)
            wait = min(RETRY_SECONDS * 2 ** min(failures, 10), MAX_RETRY_SECONDS)
            self._retries |= dict.fromkeys(keys, _Retry(time.monotonic() + wait, failures + 1))

    def _expire_sent(self, fleet: Fleet, present: set[str]) -> None:
        sent = self._sent.items
        # The low-memory entry holds when memory was last seen low. With no sample, it is not known to be over.
        if (last_low_at := sent.get(LOW_MEMORY)) and fleet.recent_sample:
            age = fleet.now - last_low_at
            if age < timedelta(0) or (LOW_MEMORY in present and age > REARM / 10):
                self._record_sent({LOW_MEMORY: fleet.now})
            elif age > REARM:
                self._record_sent({}, [LOW_MEMORY])
        oldest = []
        if len(sent) > SENT_KEYS_KEPT and fleet.daemon.connected:
            oldest = sorted(sent.keys() - present, key=sent.__getitem__)[: len(sent) - SENT_KEYS_KEPT]
        self._record_sent({}, oldest)  # Call it even with no keys, to save what a full disk left unsaved.

    def _record_sent(self, sent: Mapping[str, datetime], unsent: Iterable[str] = ()) -> None:
        """Records sent keys, in memory if the disk is full. At worst, a restart then repeats a notification."""
        self._sent.update(sent, unsent, even_unsaved=True)

    def _compose(self, due: list[Notification]) -> tuple[str, str]:
        due = sorted(due, key=lambda each: not each.key.startswith((SUMMARY, QUEUE)))  # Queue news is never cut off.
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
    def _services(self) -> tuple[list["NotifyBase"], bool]:
        """The Apprise services that the URLs name, and whether Apprise knew every URL."""
        # Imported here: it is large, and notifications are off by default.
        import apprise

        # Apprise's log lines can hold the URLs, which hold tokens.
        logging.getLogger("apprise").disabled = True
        services = apprise.Apprise()
        all_known = services.add(self._urls)
        for service in services:
            # By default Apprise sends a text that is over the service's limit as it is, and the service refuses it.
            if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
                service.overflow_mode = apprise.OverflowMode.SPLIT
        return list(services), all_known

    def _send(self, title: str, body: str) -> None:
        services, all_known = self._services
        accepted = [_notify(service, title, body) for service in services]
        if not services:
            self.problem = UNKNOWN_URL if self._urls else "PASEO_OPS_NOTIFY is not set."
        elif not any(accepted):
            self.problem = "No service in PASEO_OPS_NOTIFY accepted the notification. Check its URLs."
        elif not all(accepted):
            self.problem = "A service in PASEO_OPS_NOTIFY did not accept the last notification."
        else:
            self.problem = None if all_known else UNKNOWN_URL
        # If one service took it, trying again would repeat it there.
        if not any(accepted):
            raise NotSent(self.problem)


def _notify(service: "NotifyBase", title: str, body: str) -> bool:
    from apprise import Apprise

    as_sent = service.resolve_format("text")
    if as_sent == "markdown" or service.service_name in _RENDER_MARKDOWN:
        # Apprise's own escaping would put backslashes into addresses.
        body = _MARKDOWN_WORD.sub(r"`\g<0>`", body)
    with Apprise(service).notify(body, title, body_format="markdown" if as_sent == "markdown" else "text") as outcome:
        return bool(outcome)
