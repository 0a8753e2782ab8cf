"""Follows the stream of every loaded agent, and writes each turn to the journal when it ends.

History is read only from a loaded agent: reading it would start any other.
"""

import logging
import operator
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import DaemonError, NoReply, Rejected, Unreachable
from paseo_ops.daemon.handshake import Server
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.daemon.timeline import Streamed
from paseo_ops.loop import Loop
from paseo_ops.storage.folder import StorageError
from paseo_ops.todos.runs import RunIndex
from paseo_ops.turns.bookmark import Bookmark
from paseo_ops.turns.journal import Journal
from paseo_ops.turns.model import Turn
from paseo_ops.turns.watch import ENDINGS, AgentPhase, AgentWatch, first_bookmark
from paseo_ops.workers.watchdog import Watchdog

log = logging.getLogger(__name__)

BACKLOG_TIMEOUT = 0.25
"""The most seconds that a snapshot waits after a turn's end. A slow daemon can hold up the turn recorder."""
HISTORY_PAGE = 100
MAX_ENTRIES = 1_000

PACE = 0.1
"""Seconds between agents whose history is read."""
GRACE = 1.0
"""Seconds by which the end of a turn may trail the record that shows it."""
RETRY_SECONDS = 15.0
DRAIN_SECONDS = 1.0
"""How often queued message chunks are processed, since they do not wake the worker."""
MAX_UNWRITTEN = 200
"""The most turns to buffer while the disk refuses writes. Later turns are read from history afterwards."""


class PendingEnds:
    """Counts the turn ends that came on the stream and are not in the journal yet, so that a snapshot can wait."""

    def __init__(self) -> None:
        self.heard = 0
        """How many turn ends have come on the stream so far."""
        self._heard_at = 0.0
        self._cleared = 0
        self._changed = threading.Condition()

    def add(self) -> None:
        self._heard_at = time.monotonic()
        self.heard += 1

    def clear(self, heard: int) -> None:
        """Reports the first `heard` ends as dealt with. Read that count before taking in the events."""
        with self._changed:
            self._cleared = heard
            self._changed.notify_all()

    def wait(self) -> None:
        """Waits for the journal to catch up. Without its last turn, a stopped or failed agent shows as a result."""
        heard = self.heard
        with self._changed:
            self._changed.wait_for(lambda: self._cleared >= heard, self._heard_at + BACKLOG_TIMEOUT - time.monotonic())


def catch_up(commands: Commands, watch: AgentWatch) -> None:
    """Reads missed turns from the agent's history. If the agent changes meanwhile, it stays due for a read."""
    agent = watch.agent
    if not (page := commands.timeline_if_loaded(agent.id, HISTORY_PAGE)):
        return
    # A reply can overtake the stream, so a turn that has just ended could be both read here and streamed later.
    if _turn_state(page.agent) != _turn_state(agent):
        if page.agent.status == agent.status and not agent.active_turn and not page.agent.active_turn:
            watch.agent = agent.replace(updated_at=page.agent.updated_at)  # `updatedAt` changes without a push.
        return
    entries = page.entries
    while page.entries and page.has_older and len(entries) < MAX_ENTRIES and not watch.history(entries).reaches_back():
        if not (page := commands.timeline_if_loaded(agent.id, HISTORY_PAGE, page.start_cursor)) or page.reset:
            return
        entries = page.entries + entries
    watch.catch_up(watch.history(entries))


def _turn_state(agent: Agent) -> object:
    return agent.active_turn or (agent.status, agent.updated_at)


class TurnRecorder:
    def __init__(self, commands: Commands, journal: Journal, runs: RunIndex, on_activity: Callable[[], None]) -> None:
        self.loop = Loop("turn-follower", self._step, rest=0.02, last_step=self._save_bookmarks)
        self.pending_ends = PendingEnds()
        self.watchdog = Watchdog(on_activity)
        self._commands = commands
        self._journal = journal
        self._runs = runs
        self._events: SimpleQueue[Streamed | None] = SimpleQueue()
        self._early: defaultdict[str, list[Streamed]] = defaultdict(list)
        """The events of agents whose first record is still on its way."""
        self._server: Server | None = None
        self._lost: Server | None = None
        self._seen: Mapping[str, Agent] = {}
        self._watches: dict[str, AgentWatch] = {}
        """A watch for each agent that is loaded or has a turn to settle."""
        self._changed: set[str] = set()
        self._followed: set[str] = set()
        self._due: dict[str, tuple[AgentPhase, float]] = {}
        self._read_at = 0.0
        self._unwritten: list[Turn] = []
        self._bookmarks: dict[str, Bookmark] = {}
        """The bookmarks that are not yet written to the journal."""

    def on_stream(self, streamed: Streamed | None) -> None:
        if streamed is None:
            self._lost = self._commands.client.view.server
        self._events.put(streamed)
        if streamed and streamed.event.type in ENDINGS:
            self.pending_ends.add()
        if streamed is None or not streamed.event.item:
            self.loop.wake()

    def _step(self) -> float | None:
        # Take the view before the events, so that no event older than the view is left unprocessed.
        view, heard = self._commands.client.view, self.pending_ends.heard
        if len(self._unwritten) >= MAX_UNWRITTEN:
            self.pending_ends.clear(heard)
            self._start_afresh(view)
            return 0
        self._drain()
        if not view.connected or not view.server or view.server is self._lost:
            self._write(view, exactly=True)
            return None
        pause = RETRY_SECONDS
        try:
            awaited = self._runs.awaited()
            self._observe_agents(view, view.server, awaited)
            self._follow(awaited)
            self._time_open_turns(view)
            with suppress(StorageError):  # Carry on without the disk. The last write reports the error.
                self._write(view)
            self.pending_ends.clear(heard)
            pause = self._advance_phases()
        except (Unreachable, NoReply):
            pause = DRAIN_SECONDS  # The connection is going, which the client reports.
        finally:
            self._write(view)
        return min(pause, DRAIN_SECONDS) if self._followed else pause

    def _drain(self) -> None:
        for _ in range(self._events.qsize()):
            if (streamed := self._events.get()) is None:
                self._gap()
            elif watch := self._watches.get(streamed.agent_id):
                watch.hear(streamed)
                if not streamed.event.item:
                    self._changed.add(streamed.agent_id)
            else:
                self._early[streamed.agent_id].append(streamed)

    def _gap(self) -> None:
        last_seen = self._commands.client.view.agents
        for agent_id, watch in self._watches.items():
            # The last records of a daemon that shuts down can come too quickly for a step of their own.
            if (agent := last_seen.get(agent_id)) and self._commands.client.view.server is self._server:
                watch.agent = agent
            watch.gap()
        self._changed |= self._watches.keys()
        self._early.clear()
        self._due.clear()

    def _start_afresh(self, view: DaemonView) -> None:
        """Drops all watches, as a restart would. It raises, and ignores the stream, until the buffer is written."""
        self._changed |= self._watches.keys()
        self._collect(view)
        self._watches.clear()
        self._server = None
        self._drain()
        self._gap()
        self._write(view, exactly=True)

    def _observe_agents(self, view: DaemonView, server: Server, awaited: Set[str]) -> None:
        reconnected = server is not self._server
        if reconnected:
            if self._server and self._server.server_id != server.server_id:
                self._collect(view)
                self._watches.clear()
            self._seen = {}
        touched = {*self._early, *self._changed, *(awaited - self._followed)}
        if view.agents is self._seen and not touched:
            return
        fresh = {key: agent for key, agent in view.agents.items() if agent is not self._seen.get(key)}
        fresh |= {key: view.agents[key] for key in touched if key in view.agents}
        for agent_id, agent in fresh.items():
            if not (watch := self._watches.get(agent_id)):
                if agent.archived_at and not (agent.loaded or agent_id in awaited or agent_id in self._early):
                    continue
                watch = self._watches[agent_id] = self._new_watch(agent, server, checked=not reconnected)
            for streamed in self._early.pop(agent_id, ()):
                watch.hear(streamed)
            watch.see(agent)
            self._changed.add(agent_id)
        for agent_id in self._watches.keys() - view.agents.keys():
            watch = self._watches[agent_id]
            watch.see(self._unlisted(watch, reconnected))
            self._changed.add(agent_id)
        self._seen, self._server = view.agents, server

    def _unlisted(self, watch: AgentWatch, reconnected: bool) -> Agent:
        """The closed record of an agent that left the mirror. After a gap, fetch it to see if its turn ended."""
        agent = watch.agent
        if reconnected and watch.is_urgent:
            with suppress(Rejected):
                agent = self._commands.agent(agent.id) or agent
        return agent.replace(status="closed", loaded=False, active_turn=None)

    def _new_watch(self, agent: Agent, server: Server, checked: bool) -> AgentWatch:
        bookmark = self._bookmarks.get(agent.id) or self._journal.bookmark(agent.id)
        if bookmark is None:
            bookmark = first_bookmark(agent, server.server_id, self._runs.inherited(agent.id))
        never_used = bookmark.fingerprints == () and not agent.last_user_message_at and not agent.requires_attention
        return AgentWatch(agent, bookmark, checked or never_used)

    def _follow(self, awaited: Set[str]) -> None:
        wanted = {key for key, watch in self._watches.items() if watch.agent.loaded}.union(awaited)
        client = self._commands.client
        if wanted != self._followed:
            client.follow(wanted)
        # A send or a page follows an agent before it is known to load, which it may never do.
        if spare := (self._followed | client.long_followed()) - wanted:
            client.release(spare)
        self._followed = wanted

    def _time_open_turns(self, view: DaemonView) -> None:
        turns = {key: turn for key, watch in self._watches.items() if (turn := watch.open_turn)}
        self._changed |= self.watchdog.tick(view, turns)

    def _advance_phases(self) -> float:
        """Does what each agent's phase calls for, and returns the seconds until the next is due."""
        now, pause, reads = time.monotonic(), RETRY_SECONDS, list[AgentWatch]()
        for agent_id, watch in self._watches.items():
            phase = watch.phase
            if phase not in (AgentPhase.CATCHING_UP, AgentPhase.ENDING_UNHEARD, AgentPhase.UNLOADING):
                self._due.pop(agent_id, None)
                continue
            if self._due.get(agent_id, (None,))[0] != phase:
                self._due[agent_id] = phase, now + GRACE * (phase == AgentPhase.ENDING_UNHEARD)
            if (wait := self._due[agent_id][1] - now) > 0:
                pause = min(pause, wait)
            elif phase == AgentPhase.CATCHING_UP:
                reads.append(watch)
            else:
                self._settle(watch, phase)
                pause = min(pause, PACE)
        if reads and now >= self._read_at + PACE:
            self._read(min(reads, key=lambda watch: (not watch.is_urgent, self._due[watch.agent.id][1])))
        return min(pause, PACE) if reads else pause

    def _settle(self, watch: AgentWatch, phase: AgentPhase) -> None:
        self._changed.add(watch.agent.id)
        if phase == AgentPhase.ENDING_UNHEARD:
            watch.give_up_on_its_end()
            return
        # A daemon that is shutting down does not answer. The lost connection then marks the turn as cut off.
        now = self._commands.agent(watch.agent.id)
        if now is None or (not now.loaded and now.last_user_message_at == watch.agent.last_user_message_at):
            watch.closed()

    def _read(self, watch: AgentWatch) -> None:
        agent_id = watch.agent.id
        try:
            catch_up(self._commands, watch)
            pause = 2 * PACE  # The agent may have had another turn, which is still to be read.
        except DaemonError as error:
            log.warning("Could not read the history of agent %s: %s", agent_id, error)
            pause = RETRY_SECONDS
        self._read_at = time.monotonic()
        self._due[agent_id] = AgentPhase.CATCHING_UP, self._read_at + pause
        self._changed.add(agent_id)

    def _collect(self, view: DaemonView) -> None:
        for agent_id in self._changed & self._watches.keys():
            watch = self._watches[agent_id]
            for turn in watch.take_finished():
                place = view.workspaces.get(turn.workspace_id)
                self._unwritten.append(replace(turn, workspace=place.label, project=place.project) if place else turn)
            self._bookmarks[agent_id] = watch.bookmark
            if watch.phase in (AgentPhase.AT_REST, AgentPhase.UNREAD) and not watch.agent.loaded:
                del self._watches[agent_id]
                self._due.pop(agent_id, None)
        self._changed.clear()

    def _write(self, view: DaemonView, exactly: bool = False) -> None:
        """Writes finished turns and changed bookmarks. What cannot be written stays for the next step.

        The time of an open turn's last event tells later whether it was cut off. That alone is worth a write only when
        the stream stops, which `exactly` says.
        """
        self._collect(view)
        held, same = self._journal.bookmarks, operator.eq if exactly else _same_milestones
        moved = {key: each for key, each in self._bookmarks.items() if key not in held or not same(each, held[key])}
        self._journal.add(self._unwritten, moved)
        self._unwritten, self._bookmarks = [], {}

    def _save_bookmarks(self) -> None:
        self._drain()
        self._changed |= self._watches.keys()
        with suppress(StorageError):
            self._write(self._commands.client.view, exactly=True)


def _same_milestones(one: Bookmark, other: Bookmark) -> bool:
    if one.open and other.open and one.open.milestones == other.open.milestones:
        one = one.replace(open=other.open)
    return one == other
