"""What a person does about an agent's changes, short of merging: sending them back, discarding, and cleaning up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from paseo_ops.actions.agents import send
from paseo_ops.actions.branches import Branches
from paseo_ops.actions.runner import Action, Actor
from paseo_ops.actions.todos import editing
from paseo_ops.checks.model import Jobs
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.checkouts import Checkouts
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import NoReply
from paseo_ops.errors import OpsError, Refusal
from paseo_ops.fleet.deliveries import failure_message
from paseo_ops.fleet.review import (
    ANOTHER_HOST,
    Review,
    agents_of,
    at_work_in,
    reopened_by_feedback,
    still_working,
    worktree_of,
)
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.git.command import GitError
from paseo_ops.git.landing import Landing
from paseo_ops.git.merge import delete_branch
from paseo_ops.git.worktree import Inventory, take_inventory
from paseo_ops.todos import checklist
from paseo_ops.todos.model import Run, Todo, TodoRun
from paseo_ops.todos.status import Event, transition
from paseo_ops.todos.store import TodoStore
from paseo_ops.words import counted

BRANCH_MOVED = "Its branch has moved since you looked. Look again."


class CleanUp(NamedTuple):
    """All that a clean-up removes, as it was shown."""

    agent_id: str
    title: str
    workspace_id: str
    inventory: Inventory
    agents: Sequence[Agent]
    review: Review | None
    """The changes, or None if git cannot read the worktree."""


@dataclass(frozen=True)
class ReviewActions:
    commands: Commands
    todos: TodoStore
    fleet: Callable[[], Fleet]
    branches: Branches
    jobs: Jobs

    def send_back(self, as_shown: Agent, verb: str, message: str, reviewed: str = "") -> Action:
        """Sends feedback to an agent and reopens its todo. `reviewed` is the commit that the message is about."""

        def run(actor: Actor) -> str:
            if todo := reopened_by_feedback(self.fleet(), as_shown.id):
                # Reopen the todo before sending, or reopening could undo a quick new delivery.
                reopened = self.todos.change(todo.id, lambda now: _sent_back(now, actor.name))
            try:
                outcome = send(self.commands, as_shown, message)
            except OpsError as error:
                if todo and not isinstance(error, NoReply):
                    before = {"runs": todo.runs, "completed_at": todo.completed_at}
                    self.todos.change(todo.id, lambda now: now.replace(**before) if now == reopened else now)
                raise
            if reviewed:
                self.branches.reviewed.update({as_shown.id: reviewed}, even_unsaved=True)
            return "Sent. The todo is open again." if todo and todo.done else outcome

        return Action(verb, as_shown.id, as_shown.name, run)

    def send_failure_back(self, as_shown: TodoRun) -> Action:
        fleet, run = self.fleet(), as_shown.run
        if not (run.branch and (agent := fleet.agent_of(run)) and (text := failure_message(fleet, run))):
            raise Refusal("It has no failed check to send back now. Look again.")
        return self.send_back(agent, "Send it back", text, run.branch.commit)

    def discard(self, as_shown: TodoRun) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            run = _same_commit(todo, as_shown.run)
            if run.landing == Landing.MERGED:
                raise Refusal("It has been merged since you looked.")
            self._require_no_merge(run.agent_id or "")
            run = transition(run, Event.SET_ASIDE, f"Discarded by {actor.name}")
            delivery = run.delivery.replace(discarded_commit=run.branch.commit if run.branch else "")
            return todo.with_run(run.replace(delivery=delivery)).replace(completed_at=None)

        action = editing(self.todos, as_shown.todo, "Discard", edit, "Discarded. Its branch is kept.")

        def run(actor: Actor) -> str:
            self.branches.refresh([as_shown])
            return action.run(actor)

        return replace(action, run=run)

    def run_check(self, as_shown: TodoRun) -> Action:
        """Clears the stored result, which makes the check worker run the check again."""

        def edit(todo: Todo, actor: Actor) -> Todo:
            run = _same_commit(todo, as_shown.run)
            return todo.with_run(run.replace(delivery=run.delivery.replace(check=None)))

        return editing(self.todos, as_shown.todo, "Run the check", edit, "The check will run.")

    def cancel_job(self, agent_id: str) -> Action:
        title = agent.name if (agent := self.fleet().agents.get(agent_id)) else "A check or a merge"

        def run(actor: Actor) -> str:
            if not (job := self.jobs.items.get(agent_id)) or job.failure:
                raise Refusal("It has ended already.")
            self.jobs.cancel(agent_id)
            return f"The {job.kind} is being cancelled."

        # The target is not the agent, since a merge holds the agent's lock in the runner until it ends.
        return Action("Cancel", f"job:{agent_id}", title, run)

    def plan_clean_up(self, agent_id: str, review: Review | None = None) -> CleanUp:
        fleet = self.fleet()
        if not fleet.daemon.local:
            raise Refusal(ANOTHER_HOST)
        if not (worktree := worktree_of(fleet, agent_id)) or not worktree.directory:
            raise Refusal("That worktree has already been cleaned up.")
        try:
            review = review or self.branches.review(agent_id)
        except GitError:
            review = None
        title, agents = review.title if review else worktree.label, agents_of(fleet, worktree.id)
        return CleanUp(agent_id, title, worktree.id, take_inventory(worktree.directory), agents, review)

    def clean_up(self, as_shown: CleanUp, discard: bool = False) -> Action:
        """Removes a worktree. `discard` says that a person chose to lose the work that only the worktree holds."""

        def run(actor: Actor) -> str:
            self._require_no_merge(as_shown.agent_id)
            return self.remove_worktree(as_shown, discard)

        return Action("Clean up", as_shown.agent_id, as_shown.title, run)

    def remove_worktree(self, as_shown: CleanUp, discard: bool = False) -> str:
        now = self.plan_clean_up(as_shown.agent_id)
        directory, work, fleet = now.inventory.directory, now.inventory.work, self.fleet()
        project = now.review and now.review.repository.main()
        if working := at_work_in(fleet, directory):
            raise Refusal(still_working(working))
        if (job := self.jobs.items.get(now.agent_id)) and job.kind == "check":
            raise Refusal("Its check is running there. Wait for it, or cancel it.")
        if {each.id for each in agents_of(fleet, now.workspace_id)} - {each.id for each in as_shown.agents}:
            raise Refusal("Another agent has joined the worktree since you looked. Nothing was removed.")
        if now.inventory != as_shown.inventory:
            raise Refusal("The worktree has changed since you looked. Nothing was removed: look again.")
        if work and not discard:
            raise Refusal("It holds work that exists nowhere else. Save that, or choose to delete it.")
        Checkouts(self.commands.client).archive_workspace(now.workspace_id)
        outcome = f"Cleaned up, deleting {counted(len(work), 'item')} of work." if work else "Cleaned up."
        if directory.exists():
            outcome = f"Archived, but Paseo kept {directory}. Its log says why."
        elif project and now.review and deletes_branch(now.review) and delete_branch(project, now.review.branch):
            outcome += f" Deleted the branch {now.review.branch.name}."
        self.branches.refresh(filter(None, [fleet.runs.get(now.agent_id)]))
        return outcome

    def _require_no_merge(self, agent_id: str) -> None:
        if (job := self.jobs.items.get(agent_id)) and job.kind == "merge" and not job.failure:
            raise Refusal("It is being merged. Wait for that, or cancel it.")


def deletes_branch(review: Review) -> bool:
    is_merged = review.state is not None and review.state.landing == Landing.MERGED
    return is_merged and review.owns_branch and not review.operation and review.branch.name != review.base.name


def _sent_back(todo: Todo, who: str) -> Todo:
    todo = checklist.reopen(todo, who)
    if run := todo.run:
        todo = todo.with_run(run.replace(delivery=run.delivery.replace(sent_back=run.delivery.sent_back + 1)))
    return todo


def _same_commit(todo: Todo, as_shown: Run) -> Run:
    run = todo.run
    if not (run and run.id == as_shown.id and run.branch and as_shown.branch):
        raise Refusal("That todo has been launched again since you looked.")
    if run.branch.commit != as_shown.branch.commit:
        raise Refusal(BRANCH_MOVED)
    return run
