"""An agent's page: the header above its conversation, and its requests below."""

from dataclasses import replace

import humanize

from paseo_ops.crew.state import State
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.permission import Permission
from paseo_ops.fleet.cost import cost_of
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.views import agent_rows, run_rows
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import navigation as on_page
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import AgentRequest
from paseo_ops.views.live import Context, live
from paseo_ops.views.markup.sections import shown
from paseo_ops.views.request import request_sections
from paseo_ops.views.rows import Badge, Block, Board, Button, Link, Note, Notice, Row
from paseo_ops.views.sidebar import PAGES, address
from paseo_ops.words import counted, shortened, size

CHILDREN_SHOWN = 6
MAX_NAME = 50
REQUESTS_SHOWN = 20
WANTS = {"question": "It has a question", "plan": "It proposes a plan"}
FROM_THE_JOURNAL = "Above is what the journal holds: each turn's prompt and last message."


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
def relatives(fleet: Fleet, agent_id: str) -> list[Link]:
    """Links to the agent's todo, parent and children."""
    children, parent_id = fleet.tree.children(agent_id), fleet.agents[agent_id].parent_id
    found = []
    if todo_run := fleet.runs.get(agent_id):
        todo, run = todo_run
        found.append(_link("Todo", todo.title, run_rows.badge(fleet, run), address("todos", todo=todo.id)))
    for tie, key in (("Parent", parent_id), *(("Child", child) for child in children[:CHILDREN_SHOWN])):
        if other := fleet.agents.get(key or ""):
            found.append(_link(tie, other.name, agent_rows.badge(fleet, other), address("agent", id=other.id)))
    if len(children) > CHILDREN_SHOWN:
        found.append(Link(f"All {len(children):,} children", address("crew", agent=agent_id), "account_tree"))
    return found


def _link(tie: str, name: str, badge: Badge, href: str) -> Link:
    return Link(f"{tie}: {shortened(name, MAX_NAME)} ({badge.label})", href, badge.icon)


@derived
def foot_rows(fleet: Fleet, agent_id: str, can_act: bool) -> list[Row]:
    agent = fleet.agents[agent_id]
    if not agent.loaded:
        return [_history_row(fleet, agent)]
    rows = [_request_row(fleet, agent, request) for request in agent.pending_permissions[:REQUESTS_SHOWN]]
    if rows and can_act and (first := agent.pending_permissions[0]).kind != "question":
        body = shown(request_sections(first, agent.cwd))
        cut = f"Answer shows the other {counted(body.left_out, 'character')}." if body.left_out else ""
        rows[0] = replace(rows[0], notes=(Note(cut),) if cut else (), blocks=(Block("", html=body.html),))
    if (more := len(agent.pending_permissions) - len(rows)) > 0:
        rows.append(Row("more", f"{counted(more, 'more request waits', 'more requests wait')} behind these"))
    return rows


def _request_row(fleet: Fleet, agent: Agent, request: Permission) -> Row:
    return Row(
        request.id,
        WANTS.get(request.kind, "It asks for permission"),
        notes=(agent_rows.request_note(request),),
        buttons=present(on_agent.ANSWER.button(fleet, AgentRequest(agent, request), True)),
    )


def _history_row(fleet: Fleet, agent: Agent) -> Row:
    start = on_agent.WAKE.button(fleet, agent, True)
    told = f"{FROM_THE_JOURNAL} Reading all its messages starts the agent." if start else FROM_THE_JOURNAL
    title = "This agent is archived" if agent.archived_at else "This agent is closed"
    return Row("history", title, notes=(Note(told),), buttons=present(start))


@live()
def agent_header(context: Context, agent_id: str, was_known: bool) -> Board:
    """The agent's header. It reruns the page when the agent appears or goes, since the rest needs a known agent."""
    fleet = context.fleet
    context.services.archive_fetcher.want([agent_id])
    agent = fleet.agents.get(agent_id)
    redraw = None if was_known == bool(agent) else on_page.REDRAW.button(fleet, "known" if agent else "gone")
    if not agent:
        return Board(
            title="Agent",
            notices=[Notice(_why_unknown(context, agent_id), "orange")],
            links=[Link("Find it in Crew", address("crew"), PAGES["Crew"])],
            auto_press=redraw,
        )
    links = relatives(fleet, agent_id)
    return Board([header_row(fleet, agent_id)], title=shortened(agent.name, 140), links=links, auto_press=redraw)


@live()
def agent_foot(context: Context, agent_id: str) -> Board:
    return Board(foot_rows(context.fleet, agent_id, context.can_act) if agent_id in context.fleet.agents else ())


def _why_unknown(context: Context, agent_id: str) -> str:
    if not agent_id:
        return "This address names no agent. Open one by its title in the Inbox or in Crew."
    if not context.fleet.daemon.connected:
        return "This agent is unknown while the daemon is away."
    if not context.services.archive_fetcher.is_unknown(agent_id):
        return "Looking for it among the archived agents."
    return f"This daemon has no agent with the id {shortened(agent_id, 80)}. It was deleted, or is on another host."
