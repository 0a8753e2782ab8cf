"""Reading git for agents and todos: keeping each run's branch up to date, and the review of an agent's changes."""

import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paseo_ops import clock
from paseo_ops.errors import Refusal
from paseo_ops.fleet.review import ANOTHER_HOST, Review
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.command import GitError
from paseo_ops.git.diff import Diff, empty_tree, uncommitted_paths
from paseo_ops.git.landing import PENDING, BranchState, Landing, read_state, trial_merge
from paseo_ops.git.merge import require_base_can_move
from paseo_ops.git.repository import LOCAL, ORIGIN, Base, Ref, Repository
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.storage.settings import Settings
from paseo_ops.todos import sequence
from paseo_ops.todos.model import Branch, Run, Todo, TodoRun
from paseo_ops.todos.store import TodoStore
from paseo_ops.words import escape_controls, listed


def worktree_of_run(run: Run) -> Repository | None:
    """The run's worktree, or None if that is gone or git no longer reads it as a worktree."""
    with suppress(GitError):
        if (worktree := Repository.containing(run.launch.directory)).is_linked_worktree:
            return worktree
    return None


def repository_of_run(run: Run) -> Repository:
    """The run's worktree, or the project's checkout once the worktree is gone."""
    return worktree_of_run(run) or Repository.containing((run.branch and run.branch.repository) or run.launch.project)


def uncommitted_names(worktree: Repository) -> str:
    return listed(map(escape_controls, uncommitted_paths(worktree)))


def can_change(run: Run) -> bool:
    """Whether the run's branch needs watching. It does not once it is merged or discarded, and cleaned up."""
    if not (branch := run.branch) or not run.agent_id:
        return False
    is_unread = not branch.repository and not branch.problem
    # An unmerged branch that was deleted can still be restored.
    is_unmerged = branch.state is not None and branch.state.landing in PENDING and run.landing != Landing.DISCARDED
    return is_unread or is_unmerged or not branch.cleaned_at


def with_current_branches(todos: Mapping[str, Todo], settings: Settings) -> dict[str, Todo]:
    """The todos with their branches read afresh, for a command that may run with no server. It stores nothing."""
    current = dict(todos)
    for todo in (todo for todo in todos.values() if not todo.deleted_at):
        for run in filter(can_change, todo.runs):
            current[todo.id] = current[todo.id].with_run(
                run.replace(branch=_current_branch(current, settings, run, {}))
            )
    return current


def _current_branch(todos: Mapping[str, Todo], settings: Settings, run: Run, compared: dict[str, object]) -> Branch:
    """The run's branch as git has it now. `compared` caches, by run, the inputs of the stored state."""
    assert run.branch
    try:
        return _read_branch(todos, settings, run, run.branch, compared)
    except GitError as error:
        compared.pop(run.id, None)
        return run.branch.replace(problem=str(error))


def _read_branch(
    todos: Mapping[str, Todo], settings: Settings, run: Run, branch: Branch, compared: dict[str, object]
) -> Branch:
    worktree = worktree_of_run(run)
    repository = worktree or repository_of_run(run)
    root, refs = branch.repository or str(repository.main().directory), repository.refs()
    has_its_base = LOCAL + branch.base in refs or ORIGIN + branch.base in refs
    base = repository.base(branch.base if has_its_base else settings.project(root).base, refs)
    checked_out = worktree.branch() if worktree else ""
    name = checked_out or branch.name
    if LOCAL + name not in refs:  # With its worktree gone, a renamed branch is found by its commit and its reflog.
        twins = (ref for ref, commit in refs.items() if commit == branch.commit and ref.startswith(LOCAL))
        renamed = (ref for ref in twins if any(f"renamed {LOCAL}{name} to" in how for _, how in repository.reflog(ref)))
        name = next(renamed, name).removeprefix(LOCAL)
    branch = branch.replace(
        name=name,
        repository=root,
        base=base.name,
        problem="",
        operation=worktree.operation() if worktree else "",
        detached=bool(worktree and not checked_out),
        uncommitted=uncommitted_names(worktree) if worktree else "",
        cleaned_at=None if Path(run.launch.directory).exists() else branch.cleaned_at or clock.now(),
    )
    tip = refs.get(LOCAL + name) or (branch.commit and repository.resolve(branch.commit))
    if tip:
        branch = branch.replace(start_commit=branch.start_commit or repository.start_of_branch(LOCAL + name))
        predecessor = _predecessor_state(todos, run)
        below = _not_own_commits(branch, tip, predecessor)
        if compared.get(run.id) != (inputs := (tip, base, below, predecessor)) or not branch.state:
            state = read_state(repository, Ref(LOCAL + name, tip), base, below, branch.state, predecessor)
            branch, compared[run.id] = branch.replace(state=state), inputs
        if any(ref.startswith(ORIGIN) for ref in refs):
            branch = branch.replace(pushed=not repository.log("-1", tip, "--not", "--remotes"))
    if LOCAL + name not in refs and not (branch.state and branch.state.landing not in PENDING):
        return branch.replace(problem=f"The branch {name} has been deleted, and was not merged into {base.name}.")
    return branch


def _predecessor_state(todos: Mapping[str, Todo], run: Run) -> BranchState | None:
    """The state of the branch that the run's branch was cut from, unless that was discarded or deleted."""
    for todo, below in sequence.stack(todos, run)[-1:]:
        if below.branch and (sequence.is_pending(todo, below) or below.landing == Landing.MERGED):
            return below.branch.state
    return None


def _not_own_commits(branch: Branch, tip: str, predecessor: BranchState | None) -> list[str]:
    """The commits to leave out of the branch's work. Those of a discarded or deleted predecessor stay in it."""
    if not branch.stacked_on or tip == branch.start_commit:
        return [branch.start_commit]
    return [branch.start_commit, predecessor.commit] if predecessor else []


class Branches:
    def __init__(self, todos: TodoStore, fleet: Callable[[], Fleet], reviewed: KeyValueStore[str]) -> None:
        self.reviewed = reviewed
        """By agent, the commit on which changes were last requested."""
        self._todos = todos
        self._fleet = fleet
        self._lock = threading.Lock()
        self._compared: dict[str, object] = {}

    def refresh(self, runs: Iterable[TodoRun]) -> None:
        """Reads these runs' branches from git now, and stores what has changed."""
        with self._lock:
            fleet, read = self._fleet(), dict[tuple[str, str], Branch]()
            for todo_id, run_id in ((todo.id, run.id) for todo, run in runs if fleet.daemon.local):
                run = todo.find_run(run_id) if (todo := self._todos.items.get(todo_id)) else None
                if run and run.branch and run.agent_id:
                    read[todo_id, run_id] = _current_branch(fleet.todos, fleet.settings, run, self._compared)
            try:
                with self._todos.editing() as todos:
                    for (todo_id, run_id), branch in read.items():
                        if (todo := todos.get(todo_id)) and (run := todo.find_run(run_id)) and run.branch != branch:
                            todos[todo_id] = todo.with_run(run.replace(branch=branch))
            except BaseException:
                self._compared.clear()
                raise

    def review(self, agent_id: str) -> Review:
        """Reads an agent's changes from git, to show or to recheck them. The result is never cached."""
        if not self._fleet().daemon.local:
            raise Refusal(ANOTHER_HOST)
        if todo_run := self._fleet().runs.get(agent_id):
            for each in (*sequence.stack(self._todos.items, todo_run.run), todo_run):  # Predecessors first.
                self.refresh([each])
        fleet = self._fleet()
        if (todo_run := fleet.runs.get(agent_id)) and (branch := todo_run.run.branch):
            review = _review_of_run(agent_id, todo_run, branch)
        else:
            review = _review_of_agent(fleet, agent_id)
        if (reviewed := self.reviewed.items.get(agent_id)) and review.repository.resolve(reviewed):
            review = replace(review, since_review=_changes_since(review, reviewed))
        return _with_merge_facts(review)


def _review_of_run(agent_id: str, todo_run: TodoRun, branch: Branch) -> Review:
    if branch.problem or not (state := branch.state):
        raise GitError(branch.problem or "Its branch has not been read yet.")
    repository = repository_of_run(todo_run.run)
    if not (state.commit and repository.resolve(state.commit)):
        # Git forgets the commits of a branch that was squashed and deleted. The squash has the same diff.
        if not state.merge_commit:
            raise GitError(f"The branch {branch.name} has been deleted.")
        state = replace(state, commit=state.merge_commit, fork=f"{state.merge_commit}^")
    tip, base = Ref(LOCAL + branch.name, state.commit), repository.base(branch.base)
    worktree = repository if worktree_of_run(todo_run.run) else None
    review = _review(agent_id, todo_run.todo.title, repository, tip, base, state, state.fork, worktree)
    return replace(review, state=None) if branch.detached else review


def _review_of_agent(fleet: Fleet, agent_id: str) -> Review:
    if not (agent := fleet.agents.get(agent_id)):
        raise Refusal("That agent no longer exists.")
    repository = Repository.containing(agent.cwd)
    name = repository.branch()
    tip = Ref(name and LOCAL + name, repository.resolve(LOCAL + name if name else "HEAD"))
    if not tip.commit:
        base, fork, state = Base(name, (tip,)), empty_tree(repository), None
    elif name in ("", (base := repository.base(fleet.settings.project(str(repository.main().directory)).base)).name):
        before = f"--before=@{int(agent.created_at.timestamp()) - 1}"
        earlier = repository.log("-1", "--first-parent", before, tip.commit)
        fork, state = earlier[0].id if earlier else empty_tree(repository), None
    else:
        start = repository.start_of_branch(tip.full_name)
        below = [start] if start and any(repository.contains(each, start) for each in base.commits) else []
        state = read_state(repository, tip, base, below)
        fork = state.fork
    return _review(agent_id, agent.name, repository, tip, base, state, fork, repository)


def _review(
    agent_id: str,
    title: str,
    repository: Repository,
    tip: Ref,
    base: Base,
    state: BranchState | None,
    fork: str,
    checkout: Repository | None,
) -> Review:
    is_pending = state and state.landing in PENDING
    not_its_own = [*filter(None, [repository.resolve(fork)]), *(base.commits if is_pending else [])]
    return Review(
        agent_id,
        title,
        clock.now(),
        repository,
        tip,
        base,
        state,
        repository.log(tip.commit, "--not", *not_its_own) if tip.commit else [],
        Diff.between(repository, fork, tip.commit or fork),
        Diff.uncommitted(checkout) if checkout else None,
        operation=checkout.operation() if checkout else "",
        owns_branch=bool(checkout and state and checkout.moved_only_here(tip)),
    )


def _changes_since(review: Review, reviewed: str) -> Diff | None:
    """The diff since the reviewed commit, without what the branch has merged in from its base meanwhile."""
    repository, tip = review.repository, review.branch.commit
    if reviewed == tip:
        return None
    fork = repository.resolve(review.committed.old)
    trial = trial_merge(repository, reviewed, fork) if fork else None
    return Diff.between(repository, trial.tree if trial and not trial.conflicts else reviewed, tip)


def _with_merge_facts(review: Review) -> Review:
    repository, base, tip = review.repository, review.base, review.branch.commit
    if len(base.refs) > 1:
        review = replace(review, unpushed=len(repository.log(base.tip, f"^{base.refs[1].commit}")))
    if not review.state or review.state.landing not in PENDING:
        return review
    review = replace(review, gained=tuple(repository.log(tip, f"^{base.tip}")))
    try:
        require_base_can_move(repository, base, trial_merge(repository, base.tip, tip, review.squash).tree)
    except Refusal as refusal:
        return replace(review, base_problem=str(refusal))
    return review
