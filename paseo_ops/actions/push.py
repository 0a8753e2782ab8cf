"""Handing a branch over to a remote: pushing it, and opening a pull request. Paseo does both."""

from collections.abc import Callable
from dataclasses import dataclass

from paseo_ops.actions.branches import Branches
from paseo_ops.actions.review import BRANCH_MOVED
from paseo_ops.actions.runner import Action, Actor
from paseo_ops.daemon.checkouts import Checkouts
from paseo_ops.errors import Refusal
from paseo_ops.fleet.review import Review, at_work_in, still_working
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.landing import PENDING
from paseo_ops.git.repository import PushTarget, origin_target, push_target
from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore


@dataclass(frozen=True)
class PushActions:
    checkouts: Checkouts
    todos: TodoStore
    fleet: Callable[[], Fleet]
    branches: Branches

    def target(self, review: Review, for_pull_request: bool = False) -> PushTarget:
        """Where a push would send the reviewed commit. Raises a Refusal if it cannot be pushed."""
        repository, name = review.repository, review.branch.name
        if review.operation:
            raise Refusal(f"A {review.operation} is unfinished in its worktree.")
        if not review.uncommitted:
            raise Refusal(f"Its worktree is gone. Push it by hand: git push origin {name}")
        if not review.state or review.state.landing not in PENDING:
            raise Refusal("It has no unmerged commits on a branch of its own.")
        if working := at_work_in(self.fleet(), repository.directory):
            raise Refusal(still_working(working))
        target = (origin_target if for_pull_request else push_target)(repository, name)
        if target.branch == review.base.name:
            raise Refusal(
                f"{name} tracks {target}, so this would push straight to the base branch. To change that, run in its "
                "worktree: git branch --unset-upstream"
            )
        if for_pull_request and (problem := self.checkouts.forge_problem(str(repository.directory))):
            raise Refusal(problem)
        return target

    def push(self, as_shown: Review, target: PushTarget) -> Action:
        def run(actor: Actor) -> str:
            self.checkouts.push(self._rechecked(as_shown, target))
            self._refresh(as_shown)
            return f"Pushed {as_shown.branch.commit[:7]} to {target}."

        return Action("Push", as_shown.agent_id, as_shown.title, run)

    def open_pull_request(self, as_shown: Review, target: PushTarget, title: str, body: str) -> Action:
        def run(actor: Actor) -> str:
            if not (title.strip() and body.strip()):
                raise Refusal("A pull request needs a title and a description.")
            url = self.checkouts.open_pull_request(self._rechecked(as_shown, target, True), title, body)

            def link(todo: Todo) -> Todo:
                run = next(run for run in todo.runs if run.agent_id == as_shown.agent_id)
                return todo.with_run(run.replace(delivery=run.delivery.replace(pull_request=url)))

            if todo_run := self.fleet().runs.get(as_shown.agent_id):
                self.todos.change(todo_run.todo.id, link)
            self._refresh(as_shown)
            return f"Opened the pull request {url}"

        return Action("Open a pull request", as_shown.agent_id, as_shown.title, run)

    def _rechecked(self, as_shown: Review, target: PushTarget, for_pull_request: bool = False) -> str:
        """Refuses if the branch or target changed. Returns the worktree, since Paseo pushes what is checked out."""
        now = self.branches.review(as_shown.agent_id)
        if now.branch != as_shown.branch:
            raise Refusal(BRANCH_MOVED)
        if self.target(now, for_pull_request) != target:
            raise Refusal("Its branch tracks another remote branch now. Look again.")
        return str(now.repository.directory)

    def _refresh(self, review: Review) -> None:
        self.branches.refresh(filter(None, [self.fleet().runs.get(review.agent_id)]))
