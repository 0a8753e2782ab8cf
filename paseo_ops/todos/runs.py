"""The runs that can still change, found without going through every todo each time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from typing import NamedTuple

from paseo_ops.clock import EPOCH
from paseo_ops.todos.cards import Cards
from paseo_ops.todos.model import RUNNING, Run, RunStatus, Todo
from paseo_ops.todos.store import TodoStore
from paseo_ops.turns.bookmark import Bookmark
from paseo_ops.turns.transcript import REMEMBERED_FINGERPRINTS, fingerprint

NO_AGENT = "The launch was cut off, and the daemon has no agent for it."


class InFlight:
    """The runs that this process is launching or messaging. The run tracker repairs any other that only looks so."""

    def __init__(self, on_end: Callable[[], None]) -> None:
        self._ids: list[str] = []
        self._on_end = on_end

    def __contains__(self, run_id: str) -> bool:
        return run_id in self._ids

    @contextmanager
    def holding(self, run: Run) -> Iterator[None]:
        self._ids.append(run.id)
        try:
            yield
        finally:
            self._ids.remove(run.id)
            self._on_end()


class _Index(NamedTuple):
    todos: Mapping[str, Todo] | None
    by_agent: dict[str, tuple[Todo, Run]]
    unsettled: dict[str, tuple[Todo, Run]]
    """The runs that their todos still wait on, by run id."""
    awaited: frozenset[str]


class RunIndex:
    def __init__(self, todos: TodoStore, cards: Cards) -> None:
        self._todos = todos
        self._cards = cards
        self._index = _Index(None, {}, {}, frozenset())

    def alive(self, agent_ids: Iterable[str]) -> list[tuple[Todo, Run]]:
        """The runs of these agents, and every run that its todo still waits on."""
        index = self._current()
        of_agents = (index.by_agent[key] for key in agent_ids if key in index.by_agent)
        return list(({run.id: (todo, run) for todo, run in of_agents} | index.unsettled).values())

    def awaited(self) -> Set[str]:
        """The agents to follow even while closed, so that the turn that resumes one is heard from its start."""
        return self._current().awaited

    def inherited(self, agent_id: str) -> Bookmark | None:
        """A first bookmark from the agent's run, which can be older than the journal. Its cards say what it read."""
        if not (found := self._current().by_agent.get(agent_id)):
            return None
        if not (run := found[1]).cursor.turns:
            return Bookmark(fingerprints=())
        read = tuple(fingerprint(card.reply) for card in self._cards.of_run(run.id, REMEMBERED_FINGERPRINTS)[::-1])
        return Bookmark(until=run.cursor.read_until or EPOCH, fingerprints=read or None, inherited=True)

    def _current(self) -> _Index:
        if (todos := self._todos.items) is not (index := self._index).todos:
            runs = [(todo, run) for todo in todos.values() if not todo.deleted_at for run in todo.runs]
            unsettled = {run.id: (todo, run) for todo, run in runs if _is_unsettled(todo, run)}
            by_agent = {run.agent_id: (todo, run) for todo, run in runs if run.agent_id}
            awaited = frozenset(run.agent_id for _, run in unsettled.values() if run.agent_id)
            self._index = index = _Index(todos, by_agent, unsettled, awaited)
        return index


def _is_unsettled(todo: Todo, run: Run) -> bool:
    if run.status in RUNNING:
        return True
    can_move = run.status != RunStatus.ARCHIVED if run.agent_id else run.note == NO_AGENT
    return can_move and not todo.done
