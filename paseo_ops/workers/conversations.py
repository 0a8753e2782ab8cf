"""The conversations that someone is reading. Each is fetched once for all viewers, and then follows the stream."""

import threading
import time
from collections import deque
from dataclasses import dataclass, field
from itertools import count

from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.timeline import Streamed
from paseo_ops.turns.conversation import Conversation

PAGE = 50
MOST_PAGES = 20
"""The most pages that one read fetches to get back to the reader's position."""
KEPT_SECONDS = 120
MOST_UNREAD_EVENTS = 2_000
TIMEOUT = 10.0

_revisions = count(1)


@dataclass
class _Watched:
    conversation: Conversation | None = None
    unread: deque[Streamed | None] = field(default_factory=lambda: deque(maxlen=MOST_UNREAD_EVENTS))
    """Events not yet applied. None is a gap in the stream. An overflow shows in the sequence numbers."""
    revision: int = field(default_factory=lambda: next(_revisions))
    wanted_at: float = 0.0
    reading: threading.Lock = field(default_factory=threading.Lock)


class Conversations:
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
                watched.conversation = None  # Its next load begins a new epoch.
                return None
            if not view.connected:
                return watched.conversation
            self._catch_up(watched)
            if not watched.conversation:
                self._commands.client.follow([agent_id])
                watched.conversation = self._fetch(agent_id)
            for _ in range(MOST_PAGES):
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
        page = self._commands.timeline_if_loaded(agent_id, PAGE, cursor, TIMEOUT)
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
