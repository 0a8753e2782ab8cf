"""Projects, workspaces and worktrees."""

from pathlib import Path

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.session import Failed, Reply, Session, handles
from paseo_ops.demo.world import World


@handles("project.list.request")
def list_projects(session: Session, request: Json) -> Reply:
    keys = ("projectId", "projectDisplayName", "projectRootPath")
    projects = {each["projectId"]: {key: each[key] for key in keys} for each in session.world.workspaces.values()}
    return "project.list.response", {"projects": list(projects.values())}


@handles("open_project_request", failure=("open_project_response", {"workspace": None}))
def open_project(session: Session, request: Json) -> Reply:
    return "open_project_response", {"workspace": _open(session.world, request["cwd"]), "error": None}


@handles("workspace.create.request", failure=("workspace.create.response", {"workspace": None}))
def create_worktree(session: Session, request: Json) -> Reply:
    world = session.world
    root, branch = _open(world, request["source"]["cwd"])["projectRootPath"], request["source"]["branchName"]
    workspace = world.add_workspace(f"{root}-{branch.replace('/', '-')}", request.get("title"), branch, root)
    return "workspace.create.response", {"workspace": workspace, "error": None}


def _open(world: World, directory: str) -> Json:
    for workspace in world.workspaces.values():
        if workspace["workspaceDirectory"] == directory:
            return workspace
    if not Path(directory).is_dir():
        raise Failed(f"Directory not found: {directory}")
    return world.add_workspace(directory)
