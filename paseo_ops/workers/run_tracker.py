"""Applies the journal's turns to the runs of todos. Each run keeps its place there, so no turn is applied twice."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from paseo_ops.actions.branches import Branches
from paseo_ops.actions.launch import RUN_LABEL
from paseo_ops.clock import EPOCH
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import DaemonError
from paseo_ops.daemon.mirror import DaemonView
from paseo_ops.fleet.deliveries import needs_check
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.loop import Loop
from paseo_ops.todos import turns
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.model import Run, RunStatus, Todo, TodoRun
from paseo_ops.todos.runs import NO_AGENT, InFlight, RunIndex
from paseo_ops.todos.status import Event, accepts, transition
from paseo_ops.todos.store import TodoStore
from paseo_ops.turns.bookmark import Bookmark, has_moved_on
from paseo_ops.turns.journal import Journal

log = logging.getLogger(__name__)

RETRY_SECONDS = 15.0
NOT_READ = (RunStatus.WORKING, RunStatus.UNREAD)
NO_PROMPT = "The launch was cut off after the agent was made and before it got its prompt."
DELETED = "The daemon no longer has its agent."


class RunPhase(Enum):
    ELSEWHERE = auto()
    """The run's agent belongs to a daemon other than the connected one."""
    NO_AGENT = auto()
    UNLISTED = auto()
    """The mirror does not have its agent, which is archived, deleted or very new."""
    IN_TURN = auto()
    BEHIND = auto()
    """A turn has ended that the journal does not have yet."""
    AT_REST = auto()


def phase_of(run: Run, view: DaemonView, bookmark: Bookmark | None) -> RunPhase:
    if view.server and run.server_id not in (None, view.server.server_id):
        return RunPhase.ELSEWHERE
    if not run.agent_id:
        return RunPhase.NO_AGENT
    if not (agent := view.agents.get(run.agent_id)):
        return RunPhase.UNLISTED
    if bookmark and bookmark.open:
        return RunPhase.IN_TURN
    # The turn recorder reads an archived agent only while its run is unsettled, so it may not have done so yet.
    if not bookmark or bookmark.behind or (agent.archived_at and has_moved_on(agent, bookmark.until)):
        return RunPhase.BEHIND
    return RunPhase.AT_REST


@dataclass
class RunTracker:
    commands: Commands
    journal: Journal
    runs: RunIndex
    todos: TodoStore
    cards: Cards
    in_flight: InFlight
    branches: Branches
    fleet: Callable[[], Fleet]

    def __post_init__(self) -> None:
        self.loop = Loop("run-tracker", self._step, rest=0.05)
        self._check_at: dict[str, float] = {}
        """By run: when the daemon may next be asked about its agent."""
        self._last_processed: tuple[Mapping[str, Todo] | None, Mapping[str, Bookmark]] = None, {}
        """The todos and the bookmarks of the last whole step."""

    def _step(self) -> float:
        if self.todos.damage:
            return RETRY_SECONDS
        # The bookmarks come first, so that the journal has every turn that they account for.
        bookmarks, todos = self.journal.bookmarks, self.todos.items
        before = self._last_processed[1] if todos is self._last_processed[0] else {}
        moved = [] if bookmarks is before else [key for key, each in bookmarks.items() if each is not before.get(key)]
        for todo, run in self.runs.alive(moved):
            self._apply_turns(todo, run, bookmarks.get(run.agent_id or ""))
        if (view := self.commands.client.view).connected:
            self._check_at = {key: at for key, at in self._check_at.items() if at > time.monotonic()}
            self._follow_phases(view, bookmarks, moved)
            self._last_processed = todos, bookmarks
        return RETRY_SECONDS

    def _apply_turns(self, todo: Todo, run: Run, bookmark: Bookmark | None) -> None:
        latest = self.journal.latest.get(run.agent_id or "")
        if not latest or not bookmark or latest.ended_at <= (run.cursor.read_until or EPOCH):
            return
        ended = self.journal.since(latest.agent_id, run.cursor.read_until or EPOCH, bookmark.until)
        if run.cursor.turns and not run.cursor.read_until:
            ended = ended[-1:]  # The run was imported in mid-turn, with its earlier turns applied.
        # Reading markers is the slow part, so it is done before the todos are locked.
        reports = [turns.report_of(turn) for turn in ended]
        checked = False
        if ended and run.branch:  # Read git first, so that nothing sees a DONE with the branch's older state.
            self.branches.refresh([TodoRun(todo, run)])
            fleet = self.fleet()
            checked = any(needs_check(fleet, it.run) for it in [fleet.runs.get(latest.agent_id)] if it)

        def edit(todo: Todo) -> Todo:
            for turn, report in zip(ended, reports, strict=True):
                if now := todo.find_run(run.id):
                    todo, card = turns.finish(todo, now, turn, report, checked)
                    self.cards.put([card])
            return todo

        if ended:
            self.todos.change(todo.id, edit)

    def _follow_phases(self, view: DaemonView, bookmarks: Mapping[str, Bookmark], moved: list[str]) -> None:
        changes: dict[str, list[tuple[Run, Run]]] = {}
        for todo, run in self.runs.alive(moved):
            if run.id in self.in_flight:
                continue
            try:
                now = self._advanced(run, view, bookmarks.get(run.agent_id or ""))
            except DaemonError as error:
                log.warning("Could not check on the agent of run %s: %s", run.id, error)
                self._check_at[run.id] = time.monotonic() + RETRY_SECONDS
                continue
            if now != run:
                changes.setdefault(todo.id, []).append((run, now))

        def apply(todo: Todo) -> Todo:
            for before, after in changes[todo.id]:
                todo = todo.with_run(after) if todo.find_run(before.id) == before else todo
            return todo

        if changes:
            self.todos.change_each(changes, apply)

    def _advanced(self, run: Run, view: DaemonView, bookmark: Bookmark | None) -> Run:
        agent = view.agents.get(run.agent_id or "")
        if agent and view.server and not run.server_id:
            run = run.replace(server_id=view.server.server_id)
        match phase_of(run, view, bookmark):
            case RunPhase.NO_AGENT:
                return self._find_agent(run, view)
            case RunPhase.UNLISTED:
                return self._unlisted(run)
            case RunPhase.IN_TURN if bookmark and (turn := bookmark.open):
                # A turn's start undoes a person's override, which must still hold for earlier turns.
                in_order = turn.watched and not bookmark.behind
                run = turns.started(run, turn.started_at) if in_order else run.with_prompt_sent()
                return transition(run, Event.TURN_UNDER_WAY)
            case RunPhase.BEHIND if agent and bookmark and not agent.loaded:
                # A run that was imported can be ahead of the journal.
                unread = run.status in NOT_READ or has_moved_on(agent, run.cursor.read_until or EPOCH)
                return transition(run.with_prompt_sent(), Event.TURN_UNREAD) if unread else self._at_rest(run, agent)
            case RunPhase.AT_REST if agent:
                return self._at_rest(run, agent)
        return run

    def _find_agent(self, run: Run, view: DaemonView) -> Run:
        """Looks for the agent of an interrupted launch. The daemon may have made it even after the run failed."""
        if run.status == RunStatus.LAUNCHING:
            # Ask the daemon, since the mirror may date from the connection whose loss cut the launch off.
            found = self.commands.labelled(RUN_LABEL, run.id)
        elif run.note == NO_AGENT:
            found = [agent for agent in view.agents.values() if agent.labels.get(RUN_LABEL) == run.id]
        else:
            return run
        if not found:
            return transition(run, Event.LAUNCH_FAILED, NO_AGENT)
        return transition(run, Event.AGENT_FOUND).replace(agent_id=found[0].id, workspace_id=found[0].workspace_id)

    def _unlisted(self, run: Run) -> Run:
        if not accepts(run, Event.ARCHIVED) or run.id in self._check_at:
            return run
        self._check_at[run.id] = time.monotonic() + RETRY_SECONDS
        if (agent := self.commands.agent(run.agent_id or "")) is None:
            return transition(run, Event.ARCHIVED, DELETED)
        if agent.id in self.runs.awaited():
            self.commands.client.adopt([agent])  # The agent may have had a turn that was not observed.
            return run
        return transition(run, Event.ARCHIVED) if agent.archived_at and run.status != RunStatus.UNREAD else run

    def _at_rest(self, run: Run, agent: Agent) -> Run:
        """Updates the run of an idle agent. The mirror can lag, so the daemon confirms each change first."""
        if run.status == RunStatus.LAUNCHING:
            if agent.last_user_message_at or agent.running or not (now := self.commands.agent(agent.id)):
                return run
            return run if now.last_user_message_at or now.running else transition(run, Event.CAME_TO_REST, NO_PROMPT)
        if run.status in NOT_READ and not agent.at_work:
            now = self.commands.agent(agent.id)
            is_lagging = now and (now.at_work or now.last_user_message_at != agent.last_user_message_at)
            return run if is_lagging else transition(run, Event.CAME_TO_REST)
        event = Event.ARCHIVED if agent.archived_at else Event.UNARCHIVED
        if accepts(run, event) and (now := self.commands.agent(agent.id)) and now.archived_at == agent.archived_at:
            return transition(run, event)
        return run
