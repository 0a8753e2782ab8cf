"""Todos that were delivered in worktrees, and the actions of their review."""

from paseo_ops.actions.merge import MergePlan
from paseo_ops.actions.settings import save_project
from paseo_ops.demo.repository import DemoRepository
from paseo_ops.fleet import deliveries
from paseo_ops.fleet.progress import queue
from paseo_ops.todos.model import TodoRun
from paseo_ops.views.todos import waits_for
from tests.support.launching import DONE, Desk
from tests.support.waiting import until


class ReviewDesk(Desk):
    @property
    def shop(self):
        return DemoRepository(self.project)

    @property
    def actions(self):
        return self.services.actions.review

    def configure(self, **changes):
        self.do(save_project(self.services.settings, str(self.project), changes))

    def begin(self, title, after=None):
        """A todo whose agent has a worktree, and has said nothing yet."""
        todo = self.add(title)
        if after:
            self.services.todos.change(todo.id, lambda now: now.replace(after=(after.id,)))
        todo = self.reaches(self.launch("@say Reading.", todo, worktree=True), "waiting")
        until(lambda: todo.run.workspace_id in self.services.snapshot().daemon.workspaces)
        return todo

    def deliver(self, title, files, after=None, status="delivered"):
        """With one commit, which has the todo's title, unless there are no files."""
        todo = self.begin(title, after)
        if files:
            self.work(todo).commit(title, files)
        self.tell(self.agent(todo), DONE)
        todo = self.reaches(todo, status, turns=2)
        self.mirrored(todo)
        return todo

    def follow(self, title, *after, **options):
        todo, actions = self.add(title), self.services.actions
        self.do(actions.todos.edit(todo, {"after": tuple(each.id for each in after)}))
        self.do(actions.queue.add([(self.now(todo), self.options(DONE, **options))]))
        return todo

    def queue_says(self, words):
        def reasons():
            fleet = self.services.snapshot()
            return " ".join(waits_for(fleet, todo) or "" for todo in queue(fleet))

        until(lambda: words in reasons())

    def work(self, todo):
        return DemoRepository(self.now(todo).run.launch.directory)

    def served(self, todo):
        return TodoRun(now := self.now(todo), now.run)

    def lands(self, todo, landing):
        """Its run, once git has been seen to say this of it."""
        return until(lambda: (run := self.now(todo).run).landing == landing and run)

    def check(self, todo):
        return deliveries.check_status(self.services.snapshot(), self.now(todo).run)

    def to_review(self):
        return [todo.title for todo, _ in deliveries.to_review(self.services.snapshot()).values()]

    def look(self, todo):
        return self.actions.branches.review(self.now(todo).run.agent_id)

    def plan(self, todo, clean_up=False):
        review = self.look(todo)
        return MergePlan(review, self.actions.plan_clean_up(review.agent_id) if clean_up else None)

    def merge(self, todo, clean_up=False):
        return self.services.actions.merger.merge(self.plan(todo, clean_up))

    def clean_up(self, todo, discard=False):
        return self.actions.clean_up(self.actions.plan_clean_up(todo.run.agent_id), discard)
