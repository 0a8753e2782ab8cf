"""Which project a thing belongs to. A project is known by its root directory, which its worktrees share."""

from collections import Counter
from collections.abc import Iterable

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.words import folder_name


def project_at(fleet: Fleet, directory: str) -> str:
    """The project of a directory. One that belongs to no workspace is a project of its own."""
    return _roots(fleet).get(directory, directory)


def project_of(fleet: Fleet, agent: Agent) -> str:
    workspace = fleet.daemon.workspaces.get(agent.workspace_id or "")
    return (workspace and workspace.project) or project_at(fleet, agent.cwd)


@derived
def agents_projects(fleet: Fleet) -> frozenset[str]:
    """The projects of the agents that are not archived."""
    one_for_each_place = {(agent.workspace_id, agent.cwd): agent for agent in fleet.tree.agents.values()}
    return frozenset(project_of(fleet, agent) for agent in one_for_each_place.values())


@derived
def todos_projects(fleet: Fleet) -> frozenset[str]:
    directories = {todo.project for todo in fleet.todos.values() if not todo.deleted_at}
    return frozenset(project_at(fleet, directory) for directory in directories)


def latest_project(fleet: Fleet) -> str:
    """The project of the newest todo that has one."""
    newest = max((todo for todo in fleet.todos.values() if todo.project), key=lambda it: it.created_at, default=None)
    return newest.project if newest else ""


@derived
def known_projects(fleet: Fleet) -> list[str]:
    """The projects to offer in a form, the most recently launched in first."""
    in_paseo = {workspace.project for workspace in fleet.daemon.workspaces.values()}
    others = sorted(filter(None, todos_projects(fleet) | in_paseo), key=str.casefold)
    return list(dict.fromkeys((*reversed(fleet.settings.last_options), *others)))


def project_names(fleet: Fleet, projects: Iterable[str]) -> dict[str, str]:
    """Display names: Paseo's, or else the folder's. Projects with the same name also show their directories."""
    known = {each.project: each.project_display_name for each in fleet.daemon.workspaces.values()}
    names = {project: known.get(project) or folder_name(project) for project in projects if project}
    uses = Counter(names.values())
    return {project: name if uses[name] == 1 else f"{name} ({project})" for project, name in names.items()}


@derived
def _roots(fleet: Fleet) -> dict[str, str]:
    return {each.directory: each.project for each in fleet.daemon.workspaces.values() if each.directory}
