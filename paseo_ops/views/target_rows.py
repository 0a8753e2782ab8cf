"""The row by which a dialog names what it is about to change."""

from collections.abc import Sequence
from dataclasses import replace

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Preset
from paseo_ops.todos.model import Subtask, Todo, TodoRun
from paseo_ops.views import agent_rows
from paseo_ops.views.controls.targets import AgentRequest, News, RunAgent, TodoSubtask
from paseo_ops.views.request import command_of
from paseo_ops.views.rows import Note, Row
from paseo_ops.words import escape_controls, shortened, size

MAX_TITLE = 140


def target_row(fleet: Fleet, target: object, warnings: Sequence[str] = ()) -> Row | None:
    """The row for any control's target, or None for one that is only a name, such as a workspace's id."""
    match target:
        case (Agent() as agent) | News(agent=agent) | RunAgent(agent=agent):
            row = agent_row(fleet, agent)
        case AgentRequest(agent=agent, request=request):
            command = command_of(request, agent.cwd)
            where = f"in {escape_controls(command.directory if command else agent.cwd)}"
            row = Row(f"{agent.id}:{request.id}", shortened(agent.name, MAX_TITLE), facts=(where,))
        case (Todo() as todo) | TodoRun(todo=todo):
            row = todo_row(todo)
        case TodoSubtask(todo=todo, subtask=Subtask(id=key, title=title)):
            row = Row(key, shortened(title, MAX_TITLE), facts=(shortened(todo.title, MAX_TITLE),))
        case Preset():
            row = Row(target.id, target.label)
        case _:
            return None
    return replace(row, notes=tuple(Note(text, "orange") for text in warnings))


def todo_row(todo: Todo) -> Row:
    return Row(todo.id, shortened(todo.title, MAX_TITLE), facts=(todo.project,))


def agent_row(fleet: Fleet, agent: Agent) -> Row:
    instance = fleet.instance(agent.id)
    return Row(
        agent.id,
        shortened(agent.name, MAX_TITLE),
        agent_rows.badge(fleet, agent) if agent.id in fleet.states else agent_rows.ARCHIVED,
        (fleet.workspace_label(agent.workspace_id), agent.runtime, "" if agent.loaded else "not loaded"),
        figure=size(instance.figures.size) if instance else "",
    )
