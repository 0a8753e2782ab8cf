"""Agents and todos as the API gives them. These names are public: add to them, and never change one."""

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.wire import Json
from paseo_ops.fleet.cost import cost_of
from paseo_ops.fleet.deliveries import check_status
from paseo_ops.fleet.progress import effective_status, todo_status
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.fleet.status import agent_page, todo_page
from paseo_ops.todos.model import Run, Todo


def agent_document(fleet: Fleet, agent: Agent, url: str) -> Json:
    instance = fleet.instance(agent.id)
    return {
        "id": agent.id,
        "title": agent.name,
        "state": fleet.states[agent.id].value,
        "dead": fleet.is_dead(agent),
        "pending_requests": len(agent.pending_permissions),
        "provider": agent.provider,
        "model": agent.model,
        "parent_id": agent.parent_id,
        "workspace_id": agent.workspace_id,
        "workspace": fleet.workspace_label(agent.workspace_id),
        "directory": agent.cwd,
        "created_at": agent.created_at,
        "updated_at": agent.updated_at,
        "cost_usd": cost_of(fleet, agent),
        "memory_bytes": instance.figures.size if instance else None,
        "link": url + agent_page(agent.id),
    }


def todo_document(fleet: Fleet, todo: Todo, url: str) -> Json:
    return {
        "id": todo.id,
        "title": todo.title,
        "status": todo_status(fleet, todo),
        "notes": todo.notes,
        "project": todo.project or None,
        "after": todo.after,
        "due": todo.due,
        "created_at": todo.created_at,
        "completed_at": todo.completed_at,
        "subtasks": [
            {"id": each.id, "title": each.title, "parent_id": each.parent_id, "done": each.done}
            for each in todo.subtasks
        ],
        "run": _run_document(fleet, todo.run) if todo.run else None,
        "link": url + todo_page(todo.id),
    }


def _run_document(fleet: Fleet, run: Run) -> Json:
    return {
        "status": effective_status(fleet, run).status.value,
        "agent_id": run.agent_id,
        "preset": run.launch.preset_label,
        "started_at": run.started_at,
        "landing": run.landing,
        "check": check_status(fleet, run),
    }
