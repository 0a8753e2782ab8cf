"""Status, commits, diffs and merges of git checkouts, with the daemon's hazards."""

import time

from paseo_ops.daemon.wire import Json
from paseo_ops.demo.repository import DEFAULT_BRANCH, GitFailed, Repository
from paseo_ops.demo.session import Failed, Reply, Session, handles
from paseo_ops.demo.world import World

BASE_COMMITS = 10
DIFF_KEPT_SECONDS = 15


@handles("checkout.refresh.request")
def refresh(session: Session, request: Json) -> Reply:
    if request["cwd"] in session.world.refreshing:
        session.world.refreshing.remove(request["cwd"])
    else:
        session.world.statuses.pop(request["cwd"], None)
    return "checkout.refresh.response", {"success": True, "error": None}


@handles("checkout_status_request")
def status(session: Session, request: Json) -> Reply:
    session.world.refreshing.add(request["cwd"])
    return "checkout_status_response", {**_status(session.world, request["cwd"]), "error": None}


@handles("checkout_pr_status_request")
def pull_request(session: Session, request: Json) -> Reply:
    return "checkout_pr_status_response", {"status": session.world.pull_requests.get(request["cwd"]), "error": None}


@handles("checkout.commits.list.request")
def commits(session: Session, request: Json) -> Reply:
    checkout, found = Repository(request["cwd"]), []
    if (root := checkout.root) and checkout.branch:
        base = session.world.worktrees.get(root, DEFAULT_BRANCH)
        shared = checkout.log(checkout.git("merge-base", base, "HEAD"), f"-{BASE_COMMITS}")
        found = [{**commit, "isOnBase": commit in shared} for commit in checkout.log(f"{base}..HEAD") + shared]
    return "checkout.commits.list.response", {"commits": found, "error": None}


@handles("checkout.commits.file_diff.request")
def commit_diff(session: Session, request: Json) -> Reply:
    file = Repository(request["cwd"]).show(request["sha"], request["path"])
    return "checkout.commits.file_diff.response", {"file": file if file["hunks"] else None, "error": None}


@handles("subscribe_checkout_diff_request")
def diff(session: Session, request: Json) -> Reply:
    kind, name = "subscribe_checkout_diff_response", request.get("subscriptionId")
    reply = session.subscribe(f"diff:{name}", lambda kind, payload: None, name)
    if not (root := Repository(request["cwd"]).root):
        return kind, {**reply, "files": [], **_error(f"Not a git repository: {request['cwd']}", "NOT_GIT_REPO")}
    checkout = Repository(root)
    if request["compare"]["mode"] == "base":
        files = checkout.diff(f"{session.world.worktrees.get(root, DEFAULT_BRANCH)}...HEAD")
    else:
        files = _uncommitted(session.world, checkout)
    return kind, {**reply, "files": sorted(files, key=lambda file: file["path"]), "error": None}


@handles("unsubscribe_checkout_diff_request")
def unsubscribe(session: Session, request: Json) -> None:
    session.subscriptions.pop(f"diff:{request['subscriptionId']}", None)


@handles("checkout.rename_branch.request")
def rename_branch(session: Session, request: Json) -> Reply:
    try:
        Repository(request["cwd"]).git("branch", "--move", request["branch"])
    except GitFailed as error:
        raise Failed(str(error)) from None
    for workspace in session.world.workspaces.values():
        if workspace["workspaceDirectory"] == request["cwd"]:
            workspace["gitRuntime"]["currentBranch"] = request["branch"]
            session.world.push("workspace_update", {"kind": "upsert", "workspace": workspace})
    return "checkout.rename_branch.response", {"success": True, "error": None}


@handles("checkout_merge_request")
def merge(session: Session, request: Json) -> Reply:
    checkout, seen = Repository(request["cwd"]), _status(session.world, request["cwd"])
    if request.get("requireCleanTarget") and seen["isDirty"]:
        result = _error("Working directory has uncommitted changes.")
    elif request.get("baseRef", seen["baseRef"]) != seen["baseRef"]:
        result = _error(f"Base ref mismatch: stored refs/heads/{seen['baseRef']}, requested {request['baseRef']}")
    else:
        result = _merge(checkout, seen["baseRef"])
    return "checkout_merge_response", {"success": not result["error"], **result}


def _uncommitted(world: World, checkout: Repository) -> list[Json]:
    """No refresh renews the daemon's copy. Its file watcher does, which only a workspace has."""
    is_watched = any(each["workspaceDirectory"] == checkout.root for each in world.workspaces.values())
    kept = world.unwatched_diffs.get(checkout.root)
    if is_watched or not kept or time.monotonic() - kept[0] > DIFF_KEPT_SECONDS:
        kept = world.unwatched_diffs[checkout.root] = time.monotonic(), checkout.diff("HEAD") + checkout.untracked()
    return kept[1]


def _merge(checkout: Repository, base: str) -> Json:
    branch = checkout.branch
    target = next((Repository(path) for path, name in checkout.checkouts().items() if name == base), checkout)
    try:
        target.git("checkout", base)
        target.git("merge", branch)
    except GitFailed as error:
        if not target.git("ls-files", "--unmerged"):
            return _error(str(error))
        target.git("merge", "--abort", check=False)  # Whoever began it.
        return _error(f"Merge conflict while merging {branch} into {base}", "MERGE_CONFLICT")
    finally:
        checkout.git("checkout", branch)
    return {"error": None}


def _status(world: World, directory: str) -> Json:
    """The daemon's copy lags by a second or so. This one lags until it is refreshed."""
    if directory not in world.statuses:
        checkout = Repository(directory)
        world.statuses[directory] = _read_status(world, checkout) if checkout.root else {"isGit": False}
    return world.statuses[directory]


def _read_status(world: World, checkout: Repository) -> Json:
    root, branch, main_root = checkout.root, checkout.branch, next(iter(checkout.checkouts()))
    base = world.worktrees.get(root, DEFAULT_BRANCH)
    behind, ahead = map(int, checkout.git("rev-list", "--left-right", "--count", f"{base}...HEAD").split())
    return {
        "isGit": True,
        "repoRoot": root,
        "mainRepoRoot": None if main_root == root else main_root,
        "currentBranch": branch or None,
        "isDirty": bool(checkout.git("status", "--porcelain")),
        "baseRef": base,
        "aheadBehind": {"ahead": ahead, "behind": behind} if branch not in ("", base) else None,
        "isPaseoOwnedWorktree": root in world.worktrees,
    }


def _error(message: str, code: str = "UNKNOWN") -> Json:
    return {"error": {"code": code, "message": message}}
