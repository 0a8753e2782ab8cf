"""Todos that were delivered in worktrees, and the actions of their review."""

from paseo_ops.demo.repository import Repository
from paseo_ops.fleet.review import agents_of
from tests.support.launching import DONE, Desk
from tests.support.waiting import until


class ReviewDesk(Desk):
    @property
    def shop(self):
        return Repository(self.project)

    @property
    def actions(self):
        return self.services.actions.review

    def deliver(self, title, files, after=None):
        """With one commit, which has the todo's title."""
        todo = self.add(title)
        if after:
            self.services.todos.change(todo.id, lambda now: now.but(after=(after.id,)))
        todo = self.reaches(self.launch(DONE, todo, worktree=True), "delivered")
        self.work(todo).commit(title, files)
        until(lambda: todo.run.workspace_id in self.services.snapshot().daemon.workspaces)
        self.mirrored(todo)
        return todo

    def work(self, todo):
        return Repository(todo.run.launch.directory)

    def look(self, todo):
        return self.actions.read(self.mirrored(todo))

    def merge(self, todo):
        return self.actions.merge(self.look(todo))

    def clean_up(self, todo, discard=False):
        agent = self.mirrored(todo)
        crew = agents_of(self.services.snapshot(), agent.workspace_id)
        return self.actions.clean_up(agent, self.actions.read_checkout(agent.cwd), crew, discard)
