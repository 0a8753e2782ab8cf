"""Reading an agent's checkout: for a person to look at, and again before it is changed. It wakes nobody."""

from collections.abc import Iterator

from paseo_ops import clock
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.checkouts import Checkouts
from paseo_ops.daemon.errors import Rejected
from paseo_ops.daemon.git import Commit, PullRequest, Status
from paseo_ops.fleet.review import Checkout, Committed, Review, stack
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.model import Todo

FILES_BY_COMMIT = 60
"""Each takes a request of its own."""


def read_review(checkouts: Checkouts, fleet: Fleet, agent: Agent) -> Review:
    # The commits come before the diff. One that is made in between is then shown, and still refused as a move.
    checkout = read_checkout(checkouts, agent.cwd)
    status = checkout.status
    if not status.is_git:
        return Review(agent, clock.now(), checkout)
    on_base = status.base in ("", status.branch)
    commits = tuple(_made_since(agent, checkout) if on_base else checkout.unmerged)
    try:
        committed, gap = _by_commit(checkouts, status, commits) if on_base else (_whole(checkouts, status), "")
    except Rejected as error:
        committed, gap = (), f"The committed changes could not be read: {error}"
    return Review(
        agent,
        clock.now(),
        checkout,
        commits,
        committed,
        gap,
        _pull_request(checkouts, status.root),
        None if on_base else read_target(checkouts, fleet, status),
        tuple(unmerged_below(checkouts, fleet, agent, checkout)),
    )


def read_checkout(checkouts: Checkouts, directory: str) -> Checkout:
    status = checkouts.status(directory)
    return _with_contents(checkouts, status) if status.is_git else Checkout(status)


def read_target(checkouts: Checkouts, fleet: Fleet, status: Status) -> Checkout | None:
    """None if the base branch is checked out nowhere that Paseo knows."""
    main_root = status.main_root or status.root
    related = (each for each in fleet.daemon.workspaces.values() if each.project == main_root)
    others = [each.directory for each in related if each.directory and each.branch in (None, status.base)]
    for directory in dict.fromkeys([main_root, *others]):
        if (found := checkouts.status(directory)).branch == status.base:
            # Unless it is a workspace, its diff can be 15 s old, and would name files that have just been committed.
            return _with_contents(checkouts, found) if found.is_dirty else Checkout(found, _log(checkouts, found))
    return None


def unmerged_below(checkouts: Checkouts, fleet: Fleet, agent: Agent, checkout: Checkout) -> Iterator[Todo]:
    """Git decides and not our records, since a branch can be merged by hand. A merged pull request counts too."""
    ours = {commit.sha for commit in checkout.unmerged}
    for todo, run in stack(fleet, agent):
        worktree = fleet.daemon.workspaces.get(run.workspace_id or "")
        if worktree and (directory := worktree.directory) and not todo.deleted_at:
            shared = ours & {commit.sha for commit in checkouts.commits(directory)}
            if shared and not ((request := _pull_request(checkouts, directory)) and request.is_merged):
                yield todo


def _log(checkouts: Checkouts, status: Status) -> tuple[Commit, ...]:
    try:
        return checkouts.commits(status.root)
    except Rejected:  # As before the first commit, or when its base branch has been deleted.
        return ()


def _with_contents(checkouts: Checkouts, status: Status) -> Checkout:
    log = _log(checkouts, status)
    try:
        return Checkout(status, log, checkouts.diff(status.root, "uncommitted"))
    except Rejected as error:
        return Checkout(status, log, unlisted=str(error))


def _made_since(agent: Agent, checkout: Checkout) -> list[Commit]:
    start = agent.created_at.replace(microsecond=0)  # Git counts whole seconds.
    return [commit for commit in checkout.log if commit.author_date and commit.author_date >= start]


def _whole(checkouts: Checkouts, status: Status) -> tuple[Committed, ...]:
    return tuple(map(Committed, checkouts.diff(status.root, "base")))


def _by_commit(checkouts: Checkouts, status: Status, commits: tuple[Commit, ...]) -> tuple[tuple[Committed, ...], str]:
    """The base branch has nothing to be compared with."""
    touched = [(commit, file.path) for commit in commits for file in commit.files]
    read = touched[:FILES_BY_COMMIT]
    files = tuple(Committed(checkouts.commit_diff(status.root, commit.sha, path), commit) for commit, path in read)
    return files, f"Only {len(read)} of the {len(touched):,} committed files are shown." if read != touched else ""


def _pull_request(checkouts: Checkouts, directory: str) -> PullRequest | None:
    try:
        return checkouts.pull_request(directory)
    except Rejected:  # The daemon is not signed in to the forge, or cannot reach it.
        return None
