"""The head of an agent's page, as data."""

from dataclasses import replace
from typing import NamedTuple

import humanize

from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.cost import cost_of
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.views import agent_rows, run_rows
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls.control import present
from paseo_ops.views.rows import Badge, Button, Row
from paseo_ops.words import shortened, size

CHILDREN_SHOWN = 6
LONGEST_NAME = 50


class Relative(NamedTuple):
    """A link to the agent's todo, parent or child."""

    label: str
    page: str
    query: dict[str, str]
    icon: str


@derived
def header_row(fleet: Fleet, agent_id: str) -> Row:
    agent, instance = fleet.agents[agent_id], fleet.instance(agent_id)
    cost = cost_of(fleet, agent)
    where = fleet.workspace_label(agent.workspace_id)
    facts = (
        *(part for part in _project_and_branch(fleet, agent) if part not in where.split(" · ")),
        agent.runtime,
        f"mode: {agent.mode_label}" if agent.mode_label else "",
        f"up {humanize.naturaldelta(instance.uptime)}" if instance and instance.uptime is not None else "",
        "" if cost is None else f"${cost:,.2f}",
        size(instance.figures.size) if instance else "",
    )
    asked = {agent_rows.request_note(request) for request in agent.pending_permissions}
    return Row(
        agent.id,
        where,
        _badge(fleet, agent),
        tuple(filter(None, facts)),
        at=agent.created_at,
        at_label="created",
        notes=tuple(note for note in agent_rows.notes(fleet, agent) if note not in asked),
        buttons=_controls(fleet, agent),
    )


def _badge(fleet: Fleet, agent: Agent) -> Badge:
    """In a list, Ready says that a result is unread. This page shows the result, so a closed agent reads Closed."""
    is_closed = not agent.loaded and fleet.states.get(agent.id) == State.READY
    return agent_rows.BADGES[State.CLOSED] if is_closed else agent_rows.badge(fleet, agent)


def _project_and_branch(fleet: Fleet, agent: Agent) -> tuple[str, ...]:
    if not (workspace := fleet.daemon.workspaces.get(agent.workspace_id or "")):
        return (agent.cwd,)
    return workspace.project_display_name, workspace.branch or ""


def _controls(fleet: Fleet, agent: Agent) -> tuple[Button, ...]:
    """The header's buttons, with the run's next step first. Answer and Review changes are elsewhere on the page."""
    todo_run = fleet.runs.get(agent.id)
    of_its_run = run_rows.buttons(fleet, *todo_run) if todo_run else ()
    offered = present(*of_its_run, *agent_rows.buttons(fleet, agent), on_page.SHOW_AGENT.button(fleet, agent))
    elsewhere = (on_agent.ANSWER.name, on_review.REVIEW_CHANGES.name)
    return tuple({each.command: replace(each, bulk="") for each in offered if each.command not in elsewhere}.values())


@derived
def relatives(fleet: Fleet, agent_id: str) -> list[Relative]:
    found = []
    if todo_run := fleet.runs.get(agent_id):
        todo, run = todo_run
        found.append(_relative("Todo", todo.title, run_rows.badge(fleet, run), "todos", {"todo": todo.id}))
    if parent := fleet.agents.get(fleet.agents[agent_id].parent_id or ""):
        found.append(_agent(fleet, "Parent", parent))
    children = fleet.tree.children(agent_id)
    found += [_agent(fleet, "Child", fleet.agents[child]) for child in children[:CHILDREN_SHOWN]]
    if len(children) > CHILDREN_SHOWN:
        found.append(Relative(f"All {len(children):,} children", "crew", {"agent": agent_id}, "account_tree"))
    return found


def _agent(fleet: Fleet, tie: str, agent: Agent) -> Relative:
    return _relative(tie, agent.name, agent_rows.badge(fleet, agent), "agent", {"id": agent.id})


def _relative(tie: str, name: str, badge: Badge, page: str, query: dict[str, str]) -> Relative:
    return Relative(f"{tie}: {shortened(name, LONGEST_NAME)} ({badge.label})", page, query, badge.icon)
