"""Projects, workspaces and worktrees, and their branches, pushes and pull requests."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.records import stamp
from paseo_ops.demo.repository import DEFAULT_BRANCH, DemoRepository, GitFailed
from paseo_ops.demo.session import Failed, Reply, Session, handles
from paseo_ops.demo.world import World
from paseo_ops.loop import in_background


@handles("project.list.request")
def list_projects(session: Session, request: Json) -> Reply:
    keys = ("projectId", "projectDisplayName", "projectRootPath")
    projects = {each["projectId"]: {key: each[key] for key in keys} for each in session.world.workspaces.values()}
    return "project.list.response", {"projects": list(projects.values())}


@handles("open_project_request", failure=("open_project_response", {"workspace": None}))
def open_project(session: Session, request: Json) -> Reply:
    workspace = _workspace_at(session.world, request["cwd"]) or session.world.add_workspace(request["cwd"])
    return "open_project_response", {"workspace": workspace, "error": None}


@handles("file_explorer_request", failure=("file_explorer_response", {"directory": None}))
def list_directory(session: Session, request: Json) -> Reply:
    """Checks a directory. It lists nothing, since paseo-ops reads only the errors."""
    path = Path(request["cwd"])
    if not path.exists():
        raise Failed(f"ENOENT: no such file or directory, realpath '{path}'")
    if not path.is_dir():
        raise Failed("Requested path is not a directory")
    return "file_explorer_response", {"directory": {"path": ".", "entries": []}, "error": None}


@handles("workspace.create.request", failure=("workspace.create.response", {"workspace": None}))
def create_worktree(session: Session, request: Json) -> Reply:
    world, source = session.world, request["source"]
    known = _workspace_at(world, source["cwd"])  # If it has none, it gets none.
    project = DemoRepository(known["projectRootPath"] if known else source["cwd"])
    if not project.root:
        raise Failed("Create worktree requires a git repository")
    branch, start = source["branchName"], source.get("refName", DEFAULT_BRANCH)
    slug = source.get("worktreeSlug", branch).replace("/", "-")
    if project.has_branch(branch):
        start, branch = branch, slug
    try:
        workspace = add_worktree(world, project, request.get("title"), branch, start)
    except GitFailed as error:
        raise Failed(str(error)) from None
    return "workspace.create.response", {"workspace": workspace, "error": None}


@handles("archive_workspace_request", failure=("archive_workspace_response", {"archivedAt": None}))
def archive_workspace(session: Session, request: Json) -> Reply:
    world, workspace_id = session.world, request["workspaceId"]
    if not (workspace := world.workspaces.pop(workspace_id, None)):
        raise Failed(f"Workspace not found: {workspace_id}")
    for agent in list(world.agents.values()):
        if agent.record["workspaceId"] == workspace_id and not agent.record["archivedAt"]:
            world.archive(agent)
    directory = workspace["workspaceDirectory"]
    in_use = any(each["workspaceDirectory"] == directory for each in world.workspaces.values())
    if directory in world.worktrees and not in_use:
        world.worktrees.remove(directory)
        DemoRepository(workspace["projectRootPath"]).git("worktree", "remove", "--force", directory)
    world.push("workspace_update", {"kind": "remove", "id": workspace_id})
    return "archive_workspace_response", {"workspaceId": workspace_id, "archivedAt": stamp(), "error": None}


def add_worktree(
    world: World, project: DemoRepository, title: str | None, branch: str, start: str = DEFAULT_BRANCH
) -> Json:
    directory = f"{project.root}-{branch.replace('/', '-')}"
    project.git("worktree", "add", "--no-track", "-b", branch, directory, start)
    world.worktrees.add(directory)
    workspace = world.add_workspace(directory, title, branch, str(project.directory))
    world.setups[workspace["id"]] = in_background(lambda: _set_up(project, Path(directory)))
    return workspace


def _set_up(project: DemoRepository, worktree: Path) -> Json:
    """Runs the commands of paseo.json, which Paseo copies into the worktree if git has not."""
    original, copy = project.directory / "paseo.json", worktree / "paseo.json"
    if original.exists() and not copy.exists():
        shutil.copy(original, copy)
    script = json.loads(copy.read_bytes()).get("worktree", {}).get("setup") if copy.exists() else None
    if not script:
        return {"status": "completed", "detail": {"log": ""}}
    variables = {"PATH": os.environ["PATH"], "PASEO_SOURCE_CHECKOUT_PATH": str(project.directory)}
    done = subprocess.run(script, shell=True, cwd=worktree, env=variables, capture_output=True, text=True)
    return {"status": "failed" if done.returncode else "completed", "detail": {"log": done.stdout + done.stderr}}


@handles("workspace_setup_status_request")
def setup_status(session: Session, request: Json) -> Reply:
    setup = session.world.setups.get(request["workspaceId"])
    snapshot = setup and (setup.result() if setup.done() else {"status": "running", "detail": {"log": ""}})
    return "workspace_setup_status_response", {"workspaceId": request["workspaceId"], "snapshot": snapshot}


def _workspace_at(world: World, directory: str) -> Json | None:
    for workspace in world.workspaces.values():
        if workspace["workspaceDirectory"] == directory:
            return workspace
    if not Path(directory).is_dir():
        raise Failed(f"Directory not found: {directory}")
    return None


@handles("checkout_status_request")
def status(session: Session, request: Json) -> Reply:
    return "checkout_status_response", {"isGit": bool(DemoRepository(request["cwd"]).root), "error": None}


@handles("checkout_pr_status_request")
def pull_request(session: Session, request: Json) -> Reply:
    state = "no_remote" if session.world.pull_requests is None else "authenticated"
    return "checkout_pr_status_response", {"status": None, "authState": state, "error": None}


@handles("checkout.rename_branch.request")
def rename_branch(session: Session, request: Json) -> Reply:
    try:
        DemoRepository(request["cwd"]).git("branch", "--move", request["branch"])
    except GitFailed as error:
        raise Failed(str(error)) from None
    for workspace in session.world.workspaces.values():
        if workspace["workspaceDirectory"] == request["cwd"]:
            workspace["gitRuntime"]["currentBranch"] = request["branch"]
            session.world.push("workspace_update", {"kind": "upsert", "workspace": workspace})
    return "checkout.rename_branch.response", {"success": True, "error": None}


@handles("checkout_push_request")
def push(session: Session, request: Json) -> Reply:
    error = _push(DemoRepository(request["cwd"]))
    return "checkout_push_response", {"success": not error, "error": error}


@handles("checkout_pr_create_request")
def open_pull_request(session: Session, request: Json) -> Reply:
    kind, opened = "checkout_pr_create_response", session.world.pull_requests
    if opened is None:
        return kind, {"url": None, "error": _error(f"No supported forge remote is configured for {request['cwd']}")}
    if error := _push(DemoRepository(request["cwd"])):
        return kind, {"url": None, "error": error}
    opened.append(request)
    return kind, {"url": f"https://forge.example/pull/{len(opened)}", "number": len(opened), "error": None}


def _push(checkout: DemoRepository) -> Json | None:
    if not checkout.root:
        return _error(f"Not a git repository: {checkout.directory}")
    try:
        checkout.git("push", "--set-upstream", "origin", checkout.branch)
    except GitFailed as error:
        return _error(str(error))
    return None


def _error(message: str) -> Json:
    return {"code": "UNKNOWN", "message": message}
