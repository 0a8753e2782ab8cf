"""The projects that todos are in, or could be put in."""

from paseo_ops.fleet.projects import project_at
from paseo_ops.fleet.snapshot import Fleet, derived


@derived
def todos_projects(fleet: Fleet) -> frozenset[str]:
    directories = {todo.project for todo in fleet.todos.values() if not todo.deleted_at}
    return frozenset(project_at(fleet, directory) for directory in directories)


def latest_project(fleet: Fleet) -> str:
    """Of the newest todo that has one."""
    newest = max((todo for todo in fleet.todos.values() if todo.project), key=lambda it: it.created_at, default=None)
    return newest.project if newest else ""


@derived
def known_projects(fleet: Fleet) -> list[str]:
    """Those last launched in come first."""
    in_paseo = {workspace.project for workspace in fleet.daemon.workspaces.values()}
    others = sorted(filter(None, todos_projects(fleet) | in_paseo), key=str.casefold)
    return list(dict.fromkeys((*reversed(fleet.settings.last_options), *others)))
