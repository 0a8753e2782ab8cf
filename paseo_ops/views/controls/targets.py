"""The types of target that controls act on, and how each is found again from its ids."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple, TypeVar

from paseo_ops.actions.agents import ALREADY_ANSWERED
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.permission import Permission
from paseo_ops.errors import Refusal
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Preset
from paseo_ops.todos.model import Run, Subtask, Todo, TodoRun
from paseo_ops.views.controls.control import TargetType

T = TypeVar("T")
Part = TypeVar("Part", Run, Subtask, Preset)


class AgentRequest(NamedTuple):
    agent: Agent
    request: Permission


class News(NamedTuple):
    agent: Agent
    at: datetime
    """The time of the news that was shown, so that newer news stays unread."""


class RunAgent(NamedTuple):
    todo: Todo
    run: Run
    agent: Agent


class TodoSubtask(NamedTuple):
    todo: Todo
    subtask: Subtask


class TodoMove(NamedTuple):
    todo: Todo
    neighbour: Todo
    """The todo that it moves past: its neighbour on screen, which depends on the filters."""


class Outage(NamedTuple):
    provider: str
    failed_at: datetime


def _found(items: Mapping[str, T], key: str, noun: str) -> T:
    if key not in items:
        raise Refusal(f"That {noun} no longer exists.")
    return items[key]


def _among(parts: Iterable[Part], key: str, noun: str) -> Part:
    return _found({part.id: part for part in parts}, key, noun)


def _agent(fleet: Fleet, agent_id: str) -> Agent:
    return _found(fleet.agents, agent_id, "agent")


def _asking(fleet: Fleet, agent_id: str, request_id: str) -> AgentRequest:
    agent = _agent(fleet, agent_id)
    for request in agent.pending_permissions:
        if request.id == request_id:
            return AgentRequest(agent, request)
    raise Refusal(ALREADY_ANSWERED)


def _news(fleet: Fleet, agent_id: str, at: str) -> News:
    return News(_agent(fleet, agent_id), datetime.fromisoformat(at))


def _todo(fleet: Fleet, todo_id: str) -> Todo:
    return _found(fleet.todos, todo_id, "todo")


def _run(fleet: Fleet, todo_id: str, run_id: str) -> TodoRun:
    todo = _todo(fleet, todo_id)
    return TodoRun(todo, _among(todo.runs, run_id, "run"))


def _run_agent(fleet: Fleet, todo_id: str, run_id: str) -> RunAgent:
    todo, run = _run(fleet, todo_id, run_id)
    return RunAgent(todo, run, _agent(fleet, run.agent_id or ""))


def _subtask(fleet: Fleet, todo_id: str, subtask_id: str) -> TodoSubtask:
    todo = _todo(fleet, todo_id)
    return TodoSubtask(todo, _among(todo.subtasks, subtask_id, "subtask"))


def _preset(fleet: Fleet, preset_id: str) -> Preset:
    return _among(fleet.settings.presets, preset_id, "preset")


def agent_name(fleet: Fleet, agent_id: str) -> str:
    agent = fleet.agents.get(agent_id) or fleet.known_agents.get(agent_id)
    return agent.name if agent else "An agent that is gone"


def _todo_name(fleet: Fleet, todo_id: str) -> str:
    return todo.title if (todo := fleet.todos.get(todo_id)) else "A todo that is gone"


def _preset_name(fleet: Fleet, preset_id: str) -> str:
    return next((each.label for each in fleet.settings.presets if each.id == preset_id), "A preset that is gone")


NOTHING = TargetType[None](lambda _: (), lambda fleet: None)
KEY = TargetType[str](lambda key: (key,), lambda fleet, key: key)
"""An id or a name that is only passed on, and need not exist."""
WORKSPACE_OR_HOST = TargetType[str | None](
    lambda key: () if key is None else (key,), lambda fleet, key=None: key, Fleet.workspace_label
)
AGENT = TargetType[Agent](lambda agent: (agent.id,), _agent, agent_name, "agent")
REQUEST = TargetType[AgentRequest](lambda it: (it.agent.id, it.request.id), _asking, agent_name, "request")
NEWS = TargetType[News](lambda it: (it.agent.id, it.at.isoformat()), _news, agent_name, "agent")
TURN = TargetType[tuple[str, ...]](tuple, lambda fleet, agent_id, turn_id: (agent_id, turn_id))
"""The ids of an agent and of one of its turns in the journal. The agent may be gone."""
TODO = TargetType[Todo](lambda todo: (todo.id,), _todo, _todo_name, "todo")
RUN = TargetType[TodoRun](lambda it: (it.todo.id, it.run.id), _run, _todo_name)
RUN_AGENT = TargetType[RunAgent](lambda it: (it.todo.id, it.run.id), _run_agent, _todo_name)
SUBTASK = TargetType[TodoSubtask](lambda it: (it.todo.id, it.subtask.id), _subtask, _todo_name)
TODO_MOVE = TargetType[TodoMove](
    lambda it: (it.todo.id, it.neighbour.id),
    lambda fleet, one, other: TodoMove(_todo(fleet, one), _todo(fleet, other)),
    _todo_name,
)
OUTAGE = TargetType[Outage](
    lambda it: (it.provider, it.failed_at.isoformat()),
    lambda fleet, name, at: Outage(name, datetime.fromisoformat(at)),
    lambda fleet, provider: provider,
)
PRESET = TargetType[Preset](lambda preset: (preset.id,), _preset, _preset_name)
