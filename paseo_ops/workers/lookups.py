"""What pages read from the daemon beyond the mirror. Answers are shared, so more viewers make no more requests."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

from paseo_ops.daemon.checkouts import check_directory, is_repository
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.provider import Provider
from paseo_ops.daemon.timeline import Streamed
from paseo_ops.daemon.workspace import PaseoProject
from paseo_ops.errors import OpsError
from paseo_ops.loop import in_background
from paseo_ops.turns.conversation import Conversation

T = TypeVar("T")

PAGE = 50
MAX_PAGES = 20
"""The most pages that one read fetches to get back to the reader's position."""
KEPT_SECONDS = 120
MAX_UNREAD_EVENTS = 2_000
READ_TIMEOUT = 10.0

_revisions = count(1)

PROBE_SECONDS = 10.0


@dataclass
class _Watched:
    conversation: Conversation | None = None
    unread: deque[Streamed | None] = field(default_factory=lambda: deque(maxlen=MAX_UNREAD_EVENTS))
    """Events not yet applied. None is a gap in the stream. An overflow shows in the sequence numbers."""
    revision: int = field(default_factory=lambda: next(_revisions))
    wanted_at: float = 0.0
    reading: threading.Lock = field(default_factory=threading.Lock)


class Conversations:
    """The conversations that someone is reading. Each is fetched once, and then follows the stream."""

    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._lock = threading.Lock()
        self._watched: dict[str, _Watched] = {}
        commands.client.listen(self._on_stream)

    def revision(self, agent_id: str) -> int:
        """A number that changes whenever `read` may have something new. It never blocks."""
        return self._watch(agent_id).revision

    def read(self, agent_id: str, since: int | None = None, before: int = 0) -> Conversation | None:
        """The agent's conversation: at least its latest page, or back to `before` steps before the step `since`.

        None if the agent is not loaded, since reading would start it. With the daemon away, it is what was last read.
        """
        watched = self._watch(agent_id)
        with watched.reading:
            view = self._commands.client.view
            if not ((agent := view.agents.get(agent_id)) and agent.loaded):
                watched.conversation = None  # The agent's next load begins a new epoch.
                return None
            if not view.connected:
                return watched.conversation
            self._catch_up(watched)
            if not watched.conversation:
                self._commands.client.follow([agent_id])
                watched.conversation = self._fetch(agent_id)
            for _ in range(MAX_PAGES):
                if not (known := watched.conversation) or since is None or _reaches(known, since, before):
                    break
                older = self._fetch(agent_id, before=known)
                watched.conversation = older and known.with_older(older)
            return watched.conversation

    def _catch_up(self, watched: _Watched) -> None:
        while watched.unread:
            streamed, known = watched.unread.popleft(), watched.conversation
            watched.conversation = known.with_event(streamed) if known and streamed else None

    def _fetch(self, agent_id: str, before: Conversation | None = None) -> Conversation | None:
        cursor = {"epoch": before.epoch, "seq": before.steps[0].seq} if before else None
        page = self._commands.timeline_if_loaded(agent_id, PAGE, cursor, READ_TIMEOUT)
        return Conversation.of(page) if page else None

    def _watch(self, agent_id: str) -> _Watched:
        with self._lock:
            if agent_id not in self._watched:
                self._watched = {**self._watched, agent_id: _Watched()}
            self._watched[agent_id].wanted_at = time.monotonic()
            return self._watched[agent_id]

    def _on_stream(self, streamed: Streamed | None) -> None:
        with self._lock:
            stale = time.monotonic() - KEPT_SECONDS
            self._watched = {key: each for key, each in self._watched.items() if each.wanted_at > stale}
        for agent_id, watched in self._watched.items():
            if streamed is None or streamed.agent_id == agent_id:
                watched.unread.append(streamed)
                watched.revision = next(_revisions)


def _reaches(known: Conversation, since: int, before: int) -> bool:
    if not (known.has_older and known.steps):
        return True
    return len(known.steps) > before and known.steps[before].seq <= since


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
