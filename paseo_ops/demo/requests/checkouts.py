"""Renaming and pushing a checkout's branch, and its pull request."""

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.repository import DemoRepository, GitFailed
from paseo_ops.demo.session import Failed, Reply, Session, handles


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
