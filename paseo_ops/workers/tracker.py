"""Follows each todo's agents and applies their turns.

A turn comes from the stream when everything before it has been read, and otherwise from history once the agent
rests. History is read only from a loaded agent, unless a person asks: reading it would start any other.
"""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Set
from queue import SimpleQueue

from paseo_ops.actions.launch import RUN_LABEL
from paseo_ops.daemon import timeline
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import DaemonError
from paseo_ops.daemon.timeline import Streamed
from paseo_ops.daemon.view import DaemonView
from paseo_ops.errors import Refusal
from paseo_ops.loop import Loop
from paseo_ops.todos import turns
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.model import DELIVERIES, Run, RunStatus, Todo
from paseo_ops.todos.store import TodoStore
from paseo_ops.todos.turns import Ended
from paseo_ops.workers.turn_stream import ENDINGS, TurnStream

log = logging.getLogger(__name__)

HISTORY_PAGE = 100
HISTORY_PAGES = 10
RETRY_SECONDS = 15.0
KEPT_WHEN_ARCHIVED = (*DELIVERIES, RunStatus.REPORTED, RunStatus.UNREAD)
NO_AGENT = "The launch was cut off, and the daemon has no agent for it."
NO_PROMPT = "The launch was cut off after the agent was made and before it got its prompt."


class Tracker:
    def __init__(self, commands: Commands, todos: TodoStore, cards: Cards, launching: Set[str]) -> None:
        self.loop = Loop("run-tracker", self._step, rest=0.05)
        self._commands = commands
        self._todos = todos
        self._cards = cards
        self._launching = launching
        self._events: SimpleQueue[Streamed | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._stream = TurnStream()
        self._caught_up: set[str] = set()
        self._missed: set[str] = set()
        self._retry_at: dict[str, float] = {}
        self._indexed: Mapping[str, Todo] | None = None
        self._index: dict[str, tuple[str, str]] = {}

    def on_stream(self, streamed: Streamed | None) -> None:
        self._events.put(streamed)
        if streamed is None or not streamed.event.item:
            self.loop.wake()

    def read_now(self, agent_id: str) -> None:
        with self._lock:
            if not self._read_history(agent_id, None):
                raise Refusal("The agent is working again. Its turns will be read when it rests.")

    def _step(self) -> float:
        # The view comes first, so that every stream event that came before it has been applied when it is used.
        view = self._commands.client.view
        with self._lock:
            while not self._events.empty():
                self._take(self._events.get())
            if view.connected and not self._todos.damage:
                self._commands.client.follow(self._runs())
                self._reconcile(view)
        return RETRY_SECONDS

    def _runs(self) -> dict[str, tuple[str, str]]:
        """The todo and the run of each agent."""
        if (todos := self._todos.items) is not self._indexed:
            kept = (todo for todo in todos.values() if not todo.deleted_at)
            self._index = {run.agent_id: (todo.id, run.id) for todo in kept for run in todo.runs if run.agent_id}
            self._indexed = todos
        return self._index

    def _run(self, agent_id: str) -> Run | None:
        todo_id, run_id = self._runs().get(agent_id, ("", ""))
        return todo.find_run(run_id) if (todo := self._todos.items.get(todo_id)) else None

    def _take(self, streamed: Streamed | None) -> None:
        if streamed is None:
            self._missed |= self._stream.open.keys()
            self._stream.open.clear()
            self._caught_up.clear()
            self._retry_at.clear()
            return
        agent_id, kind = streamed.agent_id, streamed.event.type
        ended = self._stream.take(streamed)
        if kind == "turn_started" and (run := self._run(agent_id)):
            if run.status == RunStatus.LAUNCHING:
                self._caught_up.add(agent_id)
            if agent_id in self._caught_up:
                self._change(agent_id, turns.started)
        elif kind in ENDINGS:
            self._end(agent_id, ended)

    def _end(self, agent_id: str, ended: Ended | None) -> None:
        in_order = agent_id in self._caught_up
        # Until the turn is stored it counts as missed, so that one that cannot be stored is read from history.
        self._caught_up.discard(agent_id)
        self._missed.add(agent_id)
        if ended and in_order:
            self._change(agent_id, lambda todo, run: self._finish(todo, run, ended))
            self._settled(agent_id)

    def _settled(self, agent_id: str) -> None:
        self._caught_up.add(agent_id)
        self._missed.discard(agent_id)

    def _finish(self, todo: Todo, run: Run, ended: Ended) -> Todo:
        todo, card = turns.finish(todo, run, ended)
        self._cards.put([card])
        return todo

    def _change(self, agent_id: str, edit: Callable[[Todo, Run], Todo]) -> None:
        if ids := self._runs().get(agent_id):
            self._todos.change(ids[0], lambda todo: edit(todo, run) if (run := todo.find_run(ids[1])) else todo)

    def _reconcile(self, view: DaemonView) -> None:
        changes: dict[str, list[tuple[Run, Run]]] = {}
        for todo in self._todos.items.values():
            for run in () if todo.deleted_at else todo.runs:
                if run.id in self._launching or time.monotonic() < self._retry_at.get(run.id, 0):
                    continue
                try:
                    now = self._observe(run, run.agent_id, view) if run.agent_id else _find_agent(run, view)
                except DaemonError as error:
                    log.warning("Could not check on agent %s: %s", run.agent_id, error)
                    self._retry_at[run.id] = time.monotonic() + RETRY_SECONDS
                    continue
                if now is not run:
                    changes.setdefault(todo.id, []).append((run, now))

        def apply(todo: Todo) -> Todo:
            for before, after in changes[todo.id]:
                todo = todo.with_run(after) if todo.find_run(before.id) == before else todo
            return todo

        if changes:
            self._todos.change_each(changes, apply)

    def _observe(self, run: Run, agent_id: str, view: DaemonView) -> Run:
        """The run in the light of its agent. The mirror can lag, so conclusions from absence ask the daemon."""
        agent = view.agents.get(agent_id)
        if agent is None:
            settled = run.status in (*DELIVERIES, RunStatus.REPORTED, RunStatus.ARCHIVED)
            gone = not settled and self._commands.agent(agent_id) is None
            return run.became(RunStatus.ARCHIVED, "The daemon no longer has its agent.") if gone else run

        if turn := self._stream.open.get(agent_id):
            if not agent.loaded and agent.updated_at >= turn.started_at:  # Closed in the middle of it.
                self._end(agent_id, self._stream.open.pop(agent_id).end("canceled", agent.updated_at))
            elif agent_id not in self._caught_up and _open_to_news(run):
                return run.became(RunStatus.WORKING)
            return run

        if _has_new_message(run, agent) or agent_id in self._missed or run.status == RunStatus.WORKING:
            self._caught_up.discard(agent_id)
            if agent.loaded and not agent.running:
                self._read_history(agent_id, agent)
            elif _open_to_news(run) and agent.status != "initializing":
                return run.became(RunStatus.WORKING if agent.loaded else RunStatus.UNREAD)
            return run

        self._caught_up.add(agent_id)
        if run.status == RunStatus.LAUNCHING:
            now = self._commands.agent(agent_id)
            unprompted = now is not None and now.last_user_message_at is None and not (now.running and now.loaded)
            return run.became(RunStatus.WAITING, NO_PROMPT) if unprompted else run
        archived = agent.archived_at and agent.archived_at >= (run.read_until or agent.archived_at)
        return run.became(RunStatus.ARCHIVED) if archived and run.status not in KEPT_WHEN_ARCHIVED else run

    def _read_history(self, agent_id: str, mirrored: Agent | None) -> bool:
        """Applies the unread turns, unless the agent has moved on. With no `mirrored` agent, it may start it."""
        run = self._run(agent_id)
        if run is None or (mirrored and not ((now := self._commands.agent(agent_id)) and now.loaded)):
            return False
        page = self._commands.timeline(agent_id, HISTORY_PAGE)
        agent, entries = page.agent, page.entries
        if agent.running or (mirrored and mirrored.last_user_message_at != agent.last_user_message_at):
            return False
        for _ in range(HISTORY_PAGES):
            history = timeline.turns(entries)
            unread = turns.unread(run, history, _has_new_message(run, agent))
            if len(unread) < len(history) or not page.has_older:
                break
            page = self._commands.timeline(agent_id, HISTORY_PAGE, page.start_cursor)
            entries = page.entries + entries

        def edit(todo: Todo, run: Run) -> Todo:
            for turn in unread:
                seen = self._stream.witnessed(turn.id)
                if seen.start:
                    todo = turns.started(todo, todo.find_run(run.id) or run)
                ended = Ended(turn, seen.ending, agent.last_used_at, seen.error)
                todo = self._finish(todo, todo.find_run(run.id) or run, ended)
            run = todo.find_run(run.id) or run
            if run.status in (RunStatus.LAUNCHING, RunStatus.WORKING, RunStatus.UNREAD):
                run = run.became(RunStatus.WAITING)
            return todo.with_run(run.but(read_until=max(agent.last_used_at, run.read_until or agent.last_used_at)))

        self._change(agent_id, edit)
        self._settled(agent_id)
        return True


def _has_new_message(run: Run, agent: Agent) -> bool:
    sent_at = agent.last_user_message_at
    return sent_at is not None and (run.read_until is None or sent_at > run.read_until)


def _open_to_news(run: Run) -> bool:
    """Whether a turn that has not been read yet may change what the run shows."""
    return run.status not in DELIVERIES and not (run.overridden and run.status == RunStatus.STOPPED)


def _find_agent(run: Run, view: DaemonView) -> Run:
    """A launch that was cut off: the daemon may have made its agent, even after the run was given up."""
    if run.status != RunStatus.LAUNCHING and run.note != NO_AGENT:
        return run
    for agent in view.agents.values():
        if agent.labels.get(RUN_LABEL) == run.id:
            return run.became(RunStatus.LAUNCHING).but(agent_id=agent.id, workspace_id=agent.workspace_id)
    return run.became(RunStatus.FAILED, NO_AGENT)
