"""The service layer: wires the parts, starts and stops them, and hands out snapshots."""

import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import partial
from typing import Any

from paseo_ops import clock
from paseo_ops.actions.agents import AgentActions
from paseo_ops.actions.branches import Branches
from paseo_ops.actions.checks import Checker
from paseo_ops.actions.launch import Launcher, QueueActions
from paseo_ops.actions.merge import Merger
from paseo_ops.actions.push import PushActions
from paseo_ops.actions.reclaim import ReclaimActions
from paseo_ops.actions.review import ReviewActions
from paseo_ops.actions.runner import ActionRunner
from paseo_ops.actions.runs import RunActions
from paseo_ops.actions.settings import SettingsActions
from paseo_ops.actions.todos import TodoActions
from paseo_ops.backend import Actions, Health, Stores, Worker
from paseo_ops.checks.model import Jobs
from paseo_ops.config import Config, reveal
from paseo_ops.crew.ledger import LedgerStore
from paseo_ops.crew.remembered import Remembered
from paseo_ops.daemon.checkouts import Checkouts
from paseo_ops.daemon.client import DaemonClient, Timing
from paseo_ops.daemon.commands import Commands
from paseo_ops.fleet.snapshot import Fleet, SnapshotCache
from paseo_ops.git.merge import Scratch
from paseo_ops.memory.alarms import Alarms
from paseo_ops.memory.history import MemoryHistory
from paseo_ops.memory.known import KnownNames
from paseo_ops.memory.sampler import Sampler
from paseo_ops.memory.scanner import Scanner, this_system
from paseo_ops.peers.model import parse_peers
from paseo_ops.publisher import Publisher
from paseo_ops.storage import folder
from paseo_ops.storage.activity import ActivityLog
from paseo_ops.storage.database import Database
from paseo_ops.storage.documents import DocumentFile
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.storage.settings import SettingsStore
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.runs import InFlight, RunIndex
from paseo_ops.todos.store import TodoStore
from paseo_ops.turns.journal import Journal
from paseo_ops.workers.archive_fetcher import ArchiveFetcher
from paseo_ops.workers.auto_open import AutoOpen
from paseo_ops.workers.branches import BranchWatcher
from paseo_ops.workers.checks import CheckWorker
from paseo_ops.workers.google_sync import GoogleSync
from paseo_ops.workers.janitor import AbandonedWorktrees, Janitor
from paseo_ops.workers.lookups import Lookups
from paseo_ops.workers.memory_recorder import MemoryRecorder, watch_shells
from paseo_ops.workers.notifier import Notifier
from paseo_ops.workers.peers import PeerWatcher
from paseo_ops.workers.queue import FollowUps, QueueRunner
from paseo_ops.workers.request_recorder import RequestRecorder
from paseo_ops.workers.run_tracker import RunTracker
from paseo_ops.workers.turn_recorder import TurnRecorder

COMMAND_SECONDS = 1.5
"""How long a server waits for the data folder, which a command may be holding."""


class Services:
    """All the parts, wired together. Pages see it as a `Backend`, which has only what they may use."""

    def __init__(
        self, config: Config, lock: folder.FolderLock, database: Database, own_url: str, timing: Timing | None
    ) -> None:
        self.config = config
        self._lock = lock
        self._boot_id = secrets.token_hex(8)
        self.database = database
        self._snapshot_cache: SnapshotCache | None = None
        self.publisher = Publisher(self._next_snapshot)
        changed = self.publisher.loop.wake

        self.settings = SettingsStore(config.data_dir, changed)
        self.todos = TodoStore(config.data_dir, changed)
        self.settings.write_ban = self.todos.write_ban = lock.problem
        self.stored = stored = Stores(
            journal=Journal(database, changed),
            cards=Cards(database),
            history=MemoryHistory(database),
            database=database,
            activity=ActivityLog(database, changed),
            colours=KeyValueStore(database, "colour", int),
        )
        self._acknowledged = KeyValueStore(database, "seen", datetime, changed)
        self._remembered = KeyValueStore(database, "remembered", Remembered, changed)
        self._ledger = LedgerStore(database, changed)
        self._known = KnownNames(database, changed)
        self._alarms = Alarms(database, changed)

        self.client = DaemonClient(config, self._on_daemon_change, timing)
        commands = Commands(self.client)
        self.lookups = Lookups(commands, changed)
        scanner, daemon_pid = Scanner(this_system()), self.client.home.supervisor_pid
        self.sampler = Sampler(scanner, daemon_pid, lambda: self.settings.current.sample_seconds, changed)

        self._peers = PeerWatcher(parse_peers(reveal(config.paseo_ops_peers)), changed)

        self.runner = ActionRunner(stored.activity)
        self.jobs, self._scratch = Jobs(changed), Scratch(config.data_dir / "scratch")
        checkouts, checker = Checkouts(self.client), Checker(self.snapshot, self.jobs, self._scratch)
        branches = Branches(self.todos, self.snapshot, KeyValueStore(database, "reviewed", str))
        reviews = ReviewActions(commands, self.todos, self.snapshot, branches, self.jobs)
        in_flight = InFlight(changed)
        launcher = Launcher(commands, checkouts, self.todos, self.snapshot, branches, in_flight)
        runs = RunIndex(self.todos, stored.cards)
        self._turn_recorder = turn_recorder = TurnRecorder(commands, stored.journal, runs, changed)
        self.client.listen(turn_recorder.on_stream)
        self.client.listen(partial(watch_shells, self.sampler))
        tracker = RunTracker(
            commands, stored.journal, runs, self.todos, stored.cards, in_flight, branches, self.snapshot
        )
        opened = KeyValueStore(database, "opened", bool)
        by_agent, by_workspace = (self._acknowledged, self._remembered, branches.reviewed), (opened, stored.colours)
        self.janitor = Janitor(
            commands, database, stored.journal, runs, self.todos, stored.cards, self._known, by_agent, by_workspace
        )
        self.actions = Actions(
            agents=AgentActions(commands, self._acknowledged),
            reclaim=ReclaimActions(commands, self.sampler, self.snapshot, self._alarms),
            todos=TodoActions(self.todos, self.settings, stored.cards, stored.journal),
            launcher=launcher,
            runs=RunActions(commands, self.todos, self.snapshot, in_flight),
            review=reviews,
            merger=Merger(self.snapshot, reviews, checker, self.jobs, self._scratch, self._acknowledged),
            push=PushActions(checkouts, self.todos, self.snapshot, branches),
            queue=QueueActions(self.todos, self.snapshot),
            settings=SettingsActions(self.settings),
        )

        self.archive_fetcher = ArchiveFetcher(commands, self.fleet)
        self.auto_open = AutoOpen(self.fleet, opened, changed)
        self.google = GoogleSync(config, self.todos, self.settings, changed)
        sent = KeyValueStore(database, "sent", datetime)
        self.notifier = Notifier(reveal(config.paseo_ops_notify), self.fleet, sent, own_url)
        request_recorder = RequestRecorder(self.fleet, self._remembered, self._acknowledged, self._ledger)
        memory_recorder = MemoryRecorder(
            self.fleet, stored.history, stored.colours, self._alarms, self._known, self.client.home.stored_workspaces
        )
        queue = QueueRunner(self.snapshot, self.sampler, launcher, self.runner)
        follow_ups = FollowUps(self.snapshot, self.actions.runs, self.runner)
        abandoned = AbandonedWorktrees(checkouts, self.snapshot, self.runner)
        checks = CheckWorker(self.snapshot, self.todos, branches, checker, self.jobs)
        workers = {
            self.sampler.loop: "Memory is not being sampled.",
            turn_recorder.loop: "Turns are not being recorded, so results and failures may be out of date.",
            self.janitor.loop: "Old turns and what is kept about deleted agents are not being removed.",
            self.archive_fetcher.loop: "Archived agents are not being fetched, so links to them do not open.",
            tracker.loop: "Todos are not being tracked.",
            request_recorder.loop: "Requests and costs are not being recorded.",
            memory_recorder.loop: "Memory is not being recorded.",
            queue.loop: "The queue is not starting todos.",
            follow_ups.loop: "Go-aheads that wait, and the steps of unattended todos, are not being sent.",
            checks.loop: "Deliveries are not being checked.",
            abandoned.loop: "The worktrees of launches that were cut off are not being removed.",
            self.auto_open.loop: "New workspaces are not being opened.",
            self.google.loop: "Google Tasks is not being synced.",
            self.notifier.loop: "Notifications are not being sent.",
        }
        self.publisher.listeners |= {loop.wake for loop in workers}
        self._loops = {self.publisher.loop: "Pages are not being brought up to date.", **workers}
        self._loops[self._peers.loop] = "Other hosts are not being read."  # Snapshots do not wake this worker.
        self._loops[BranchWatcher(self.fleet, branches).loop] = "Branches are not being read from git."  # Nor this.
        for loop in self._loops:
            loop.on_problem = self.publisher.announce_trouble

    def _on_daemon_change(self) -> None:
        """Wakes the turn recorder ahead of the snapshot: an agent that has just loaded may begin a turn at once."""
        self._turn_recorder.loop.wake()
        self.publisher.loop.wake()

    def health(self) -> Health:
        workers = [Worker(loop.name, consequence, loop.problem) for loop, consequence in self._loops.items()]
        files: dict[str, DocumentFile[Any]] = {"todos": self.todos, "settings": self.settings}
        return Health(workers, self._lock.problem(), self.database.problem, self.database.loss, files)

    def sample_now(self) -> None:
        self.sampler.fresh()
        self.publisher.publish()

    def fleet(self) -> Fleet:
        """The published snapshot, which everyone shares."""
        return self.publisher.latest.fleet

    def snapshot(self) -> Fleet:
        """A new snapshot, for decisions that must not rest on old data."""
        view = self.client.view
        self._turn_recorder.pending_ends.wait()
        sample = self.sampler.latest if view.local else None
        return Fleet(
            view,
            clock.now(),
            sample,
            self.todos.items,
            self.settings.current,
            self._acknowledged.items,
            self._remembered.items,
            ledger=self._ledger.ledger,
            known_agents=self._known.agents.items,
            known_workspaces=self._known.workspaces.items,
            alarms=self._alarms.items,
            jobs=self.jobs.items,
            peers=self._peers.peers,
            host_name=self.config.name,
            boot_id=self._boot_id,
            latest_turns=self.stored.journal.latest,
            bookmarks=self.stored.journal.bookmarks,
            activities=self._turn_recorder.watchdog.activities,
            day_cost=self.stored.journal.day_cost,
            worked_at=self.stored.journal.worked_at,
            cache=self._snapshot_cache,
        )

    def _next_snapshot(self) -> Fleet:
        fleet = self.snapshot()
        self._snapshot_cache = fleet.to_cache()
        return fleet

    def look_once(self) -> None:
        """Reads the daemon, the host and the peers once, and publishes a snapshot. Use it with `idle`."""
        self.client.start()
        try:
            self._peers.read_once()
            deadline = time.monotonic() + self.client.timing.request
            # Set once the first attempt to connect ends.
            while not self.client.view.where and time.monotonic() < deadline:
                time.sleep(0.01)
            self.sample_now()
        finally:
            self.client.stop()

    @classmethod
    @contextmanager
    def idle(
        cls, config: Config, lock: folder.FolderLock, own_url: str = "", timing: Timing | None = None
    ) -> Iterator["Services"]:
        """Services with no workers or connection, so that nothing is started, sent or recorded unasked."""
        with closing(Database(config.data_dir)) as database:
            services = cls(config, lock, database, own_url, timing)
            with closing(services._peers):
                try:
                    yield services
                finally:
                    services.runner.stop()

    @classmethod
    @contextmanager
    def running(cls, config: Config, own_url: str, timing: Timing | None = None) -> Iterator["Services"]:
        with ExitStack() as stack:
            lock = stack.enter_context(folder.held(config.data_dir, COMMAND_SECONDS))
            services = stack.enter_context(cls.idle(config, lock, own_url, timing))
            services._scratch.sweep()
            for loop in services._loops:
                loop.start()
                stack.callback(loop.stop)
            stack.callback(services.jobs.stop)
            # The client stops first, which fails any request that an action or a worker still waits on.
            services.client.start()
            stack.callback(services.client.stop)
            yield services
