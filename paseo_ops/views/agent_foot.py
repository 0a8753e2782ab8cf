"""The rows below an agent's conversation: its pending requests, or the button that loads a closed agent."""

from dataclasses import replace

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.permission import Permission
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.views import agent_rows
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import Asking
from paseo_ops.views.markup.sections import shown
from paseo_ops.views.request_view import request_sections
from paseo_ops.views.rows import Block, Note, Row
from paseo_ops.words import counted

REQUESTS_SHOWN = 20
WANTS = {"question": "It has a question", "plan": "It proposes a plan"}
FROM_THE_JOURNAL = "Above is what the journal holds: each turn's prompt and last message."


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
        buttons=present(on_agent.ANSWER.button(fleet, Asking(agent, request), True)),
    )


def _history_row(fleet: Fleet, agent: Agent) -> Row:
    start = on_agent.WAKE.button(fleet, agent, True)
    told = f"{FROM_THE_JOURNAL} Reading all its messages starts the agent." if start else FROM_THE_JOURNAL
    title = "This agent is archived" if agent.archived_at else "This agent is closed"
    return Row("history", title, notes=(Note(told),), buttons=present(start))
