"""What a list adds to an agent's row from its todo and its last turn, and what a search looks through."""

from dataclasses import replace

from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.deliveries import to_review
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.markers import without_markers
from paseo_ops.views import run_rows
from paseo_ops.views.markup.opening import first_lines
from paseo_ops.views.rows import Badge, Note
from paseo_ops.words import has_terms

TODO_DONE = Badge("Todo: Done", "green", "checklist")


def todo_badge(fleet: Fleet, agent: Agent) -> Badge | None:
    if not (served := fleet.runs.get(agent.id)):
        return None
    todo, run = served
    badge = run_rows.badge(fleet, run)
    return (
        TODO_DONE
        if todo.done and todo.id not in to_review(fleet)
        else replace(badge, label=f"Todo: {badge.label}", icon=TODO_DONE.icon)
    )


def result_notes(fleet: Fleet, agent: Agent) -> list[Note]:
    """The first lines of its unread result."""
    if fleet.states.get(agent.id) != State.READY or not (turn := fleet.turn_of(agent)):
        return []
    return [Note(text, quoted=True)] if (text := first_lines(without_markers(turn.last_message))) else []


def matches(fleet: Fleet, agent: Agent, terms: list[str], *more: str) -> bool:
    if not terms:
        return True
    labels = (f"{key}={value}" for key, value in agent.labels.items())
    workspace = fleet.workspace_label(agent.workspace_id)
    return has_terms(terms, agent.name, agent.id, agent.runtime, agent.cwd, workspace, *labels, *more)
