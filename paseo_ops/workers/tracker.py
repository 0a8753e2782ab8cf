"""Follows each todo's agents and applies their turns.

A turn comes from the stream when everything before it has been read, and otherwise from history once the agent
rests. History is read only from a loaded agent: reading it would start any other.
"""

import logging
import time
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from queue import SimpleQueue

from paseo_ops.actions.launch import RUN_LABEL
from paseo_ops.daemon import timeline
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.handshake import Server
from paseo_ops.daemon.timeline import Streamed, Turn
from paseo_ops.daemon.view import DaemonView
from paseo_ops.errors import OpsError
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
NOT_READ = (RunStatus.LAUNCHING, RunStatus.WORKING, RunStatus.UNREAD)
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
        self._lost: Server | None = None
        self._stream = TurnStream()
        self._caught_up: set[str] = set()
        self._missed: set[str] = set()
        self._retry_at: dict[str, float] = {}
        self._overtaken: dict[str, tuple[str | None, RunStatus, bool]] = {}
        """By agent: a turn that started after an override and before catching up, and the status and "done" then."""
        self._indexed: Mapping[str, Todo] | None = None
        self._index: dict[str, tuple[str, str]] = {}

    def on_stream(self, streamed: Streamed | None) -> None:
        if streamed is None:
            self._lost = self._commands.client.view.server
        self._events.put(streamed)
        if streamed is None or not streamed.event.item:
            self.loop.wake()

    def read_now(self, agent_id: str) -> None:
        """Starts the agent, as any look at its history does. Being loaded, it is then read in the usual way."""
        self._commands.timeline(agent_id, 1)

    def _step(self) -> float:
        # The view comes first, so that every stream event that came before it has been applied when it is used.
        view = self._commands.client.view
        while not self._events.empty():
            self._take(self._events.get())
        if view.connected and view.server is not self._lost and not self._todos.damage:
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

    def _run(self, agent_id: str) -> tuple[Todo, Run] | None:
        todo_id, run_id = self._runs().get(agent_id, ("", ""))
        todo = self._todos.items.get(todo_id)
        return (todo, run) if todo and (run := todo.find_run(run_id)) else None

    def _take(self, streamed: Streamed | None) -> None:
        if streamed is None:
            self._missed |= self._stream.open.keys()
            self._stream = TurnStream()
            self._caught_up.clear()
            self._retry_at.clear()
            return
        agent_id, event = streamed.agent_id, streamed.event
        if (ended := self._stream.take(streamed)) or event.type in ENDINGS:
            self._end(agent_id, ended)
        if event.type == "turn_started" and (found := self._run(agent_id)):
            todo, run = found
            if run.status == RunStatus.LAUNCHING:
                self._caught_up.add(agent_id)
            if run.overridden:
                self._overtaken[agent_id] = event.turn_id, run.status, todo.done
            if agent_id in self._caught_up:
                self._change(agent_id, turns.started)
                self._overtaken.pop(agent_id, None)

    def _end(self, agent_id: str, ended: Ended | None) -> None:
        in_order = agent_id in self._caught_up
        # Until the turn is stored it counts as missed, so that one that cannot be stored is read from history.
        self._caught_up.discard(agent_id)
        self._missed.add(agent_id)
        if ended and in_order and self._run(agent_id):
            self._change(agent_id, lambda todo, run: self._finish(todo, run, ended))
            self._settled(agent_id)

    def _settled(self, agent_id: str) -> None:
        self._caught_up.add(agent_id)
        self._missed.discard(agent_id)
        self._stream.endings.pop(agent_id, None)
        self._overtaken.pop(agent_id, None)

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
                except OpsError as error:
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

        if agent_id in self._stream.open:
            if self._was_cut_off(agent):
                ended = self._stream.cut_off(agent_id)
                self._end(agent_id, replace(ended, at=max(ended.at, agent.last_used_at)))
            elif agent_id not in self._caught_up:
                return _showing(run, RunStatus.WORKING)
            return run

        behind = _has_new_message(run, agent) or agent_id in self._missed or run.status == RunStatus.WORKING
        # Times miss a turn that no message started, and any turn after the daemon's clock was set back.
        unchecked = agent_id not in self._caught_up and agent.loaded and run.turns > 0 and _open_to_news(run)
        if behind or unchecked:
            self._caught_up.discard(agent_id)
            if agent.loaded and not agent.running:
                self._read_history(run, agent)
            elif agent.status != "initializing":
                return _showing(run, RunStatus.WORKING if agent.loaded else RunStatus.UNREAD)
            return run

        self._caught_up.add(agent_id)
        return self._at_rest(run, agent)

    def _was_cut_off(self, agent: Agent) -> bool:
        """Whether its open turn is over. The mirror may merely be older than the turn, so the daemon must agree."""
        if agent.loaded and agent.running:
            return False
        now = self._commands.agent(agent.id)
        return now is not None and now.loaded == agent.loaded and (not now.loaded or now == agent)

    def _at_rest(self, run: Run, agent: Agent) -> Run:
        if run.status == RunStatus.LAUNCHING:
            now = self._commands.agent(agent.id)
            unprompted = now is not None and now.last_user_message_at is None and not (now.running and now.loaded)
            return run.became(RunStatus.WAITING, NO_PROMPT) if unprompted else run
        if run.status in KEPT_WHEN_ARCHIVED or bool(agent.archived_at) == (run.status == RunStatus.ARCHIVED):
            return run
        if not (now := self._commands.agent(agent.id)) or now.archived_at != agent.archived_at:
            return run
        unarchived = RunStatus.STOPPED if run.overridden else RunStatus.WAITING
        return run.became(RunStatus.ARCHIVED if agent.archived_at else unarchived)

    def _read_history(self, run: Run, agent: Agent) -> None:
        """Applies the unread turns, unless the agent has moved on."""
        if not ((now := self._commands.agent(agent.id)) and now.loaded):
            return
        page = self._commands.timeline(agent.id, HISTORY_PAGE)
        entries = page.entries
        if page.agent.running or page.agent.last_user_message_at != agent.last_user_message_at:
            return
        expected = _has_new_message(run, agent) or run.status in NOT_READ
        history = turns.by_message(timeline.turns(entries))
        for _ in range(HISTORY_PAGES - 1):
            if not page.has_older or turns.reaches_back(run, history, expected):
                break
            page = self._commands.timeline(agent.id, HISTORY_PAGE, page.start_cursor)
            entries = page.entries + entries
            history = turns.by_message(timeline.turns(entries))
        unread = self._with_endings(turns.unread(run, history, expected), agent)

        def edit(todo: Todo, run: Run) -> Todo:
            before = run.status, todo.done
            for ended in unread:
                if ended is unread[-1] and self._overtaken.get(agent.id) == (ended.turn.id, *before):
                    todo = turns.started(todo, todo.find_run(run.id) or run)
                todo = self._finish(todo, todo.find_run(run.id) or run, ended)
            run = todo.find_run(run.id) or run
            if run.status in NOT_READ:
                run = run.became(RunStatus.WAITING)
            return todo.with_run(run.but(read_until=max(agent.last_used_at, run.read_until or agent.last_used_at)))

        self._change(agent.id, edit)
        self._settled(agent.id)

    def _with_endings(self, unread: Sequence[Turn], agent: Agent) -> list[Ended]:
        """Where an id repeats, the ending that was seen is that of its latest turn."""
        endings = {**self._stream.endings.get(agent.id, {})}
        found: list[Ended] = []
        for turn in reversed(unread):
            ending, error = endings.pop(turn.id) if turn.id and turn.id in endings else ("unseen", None)
            if ending == "unseen" and agent.status == "error" and not found:
                ending, error = "failed", agent.last_error
            found.append(Ended(turn, ending, agent.last_used_at, error))
        return found[::-1]


def _has_new_message(run: Run, agent: Agent) -> bool:
    sent_at = agent.last_user_message_at
    return sent_at is not None and (run.read_until is None or sent_at > run.read_until)


def _open_to_news(run: Run) -> bool:
    """Whether a turn that has not been read yet may change what the run shows."""
    return run.status not in DELIVERIES and not run.set_aside


def _showing(run: Run, status: RunStatus) -> Run:
    """While a turn is still to be read."""
    shown = run.became(status) if _open_to_news(run) else run
    return shown.but(unsent_prompt=None) if shown.unsent_prompt else shown


def _find_agent(run: Run, view: DaemonView) -> Run:
    """A launch that was cut off: the daemon may have made its agent, even after the run was given up."""
    if run.status != RunStatus.LAUNCHING and run.note != NO_AGENT:
        return run
    for agent in view.agents.values():
        if agent.labels.get(RUN_LABEL) == run.id:
            return run.became(RunStatus.LAUNCHING).but(agent_id=agent.id, workspace_id=agent.workspace_id)
    return run.became(RunStatus.FAILED, NO_AGENT)
