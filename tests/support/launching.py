"""Todos and their agents, driven as a person would. A prompt is a script for the simulator's agent."""

from paseo_ops.demo.repository import DemoRepository
from paseo_ops.storage.settings import Preset
from paseo_ops.todos.model import Launch
from paseo_ops.todos.store import TodoStore
from tests.support.acting import do, refusal
from tests.support.fleets import prompts, tell
from tests.support.waiting import until

PRESET = Preset(label="Default", provider="scripted", model="small", mode="ask")
DONE = "@say TODO-STATUS: DONE"
BLOCKED = "@say TODO-STATUS: BLOCKED: no key"
WORK = "@sleep 600"


def stored(data, title):
    """The todo as it is on the disk."""
    return next(todo for todo in TodoStore(data).items.values() if todo.title == title)


class Desk:
    """A server and its daemon. Any todo given to a method only names the todo, so an old copy will do."""

    def __init__(self, serve, sim, **config):
        self.sim = sim
        self._serve = lambda: serve(sim, **config)
        self.project = sim.home.parent / "shop"
        if not self.project.exists():
            DemoRepository.create(self.project, {"README.md": "# Shop\n"})
        self.start()
        self.set(memory_floor_mb=0)  # The host's own free memory must decide nothing.

    def start(self):
        self.services = self._serve()

    def stop(self):
        self.services.stop()

    def restart(self):
        self.stop()
        self.start()

    def do(self, action):
        return do(self.services, action)

    def refusal(self, action):
        return refusal(self.services, action)

    def set(self, **fields):
        self.do(self.services.actions.settings.change(self.services.settings.current, fields))

    def add(self, title="Add coupons"):
        self.do(self.services.actions.todos.add(title))
        return list(self.services.todos.items.values())[-1]

    def options(self, prompt, **changes):
        fields = {"preset": PRESET, "directory": str(self.project), "briefing": False, "prompt": prompt}
        return Launch(**fields | changes)

    def launch(self, prompt, todo=None, **changes):
        todo = self.now(todo or self.add())
        self.do(self.services.actions.launcher.launch(todo, self.options(prompt, **changes)))
        return self.now(todo)

    def enqueue(self, options=None, **scripts):
        """A new todo for each title, by default in a worktree."""
        todos = [self.add(title) for title in scripts]
        options = {"worktree": True} | (options or {})
        self.do(self.services.actions.queue.add([(it, self.options(scripts[it.title], **options)) for it in todos]))
        return todos

    def launched(self):
        titles = [agent.record["title"] for agent in list(self.sim.world.agents.values())]
        return [title for title in titles if title != "Probe"]

    def now(self, todo):
        return self.services.todos.items[todo.id]

    def reaches(self, todo, status, turns=None):
        """The todo, once its newest run has that status and has read that many turns."""

        def reached():
            run = (now := self.now(todo)).run
            return run and run.status == status and turns in (None, run.cursor.turns) and now

        try:
            return until(reached)
        except AssertionError:
            raise AssertionError(f"It is not {status} after {turns} turns: {self.now(todo).run!r}") from None

    def cards(self, todo):
        """Of its newest run, oldest first."""
        return self.services.stored.cards.of_run(self.now(todo).run.id)[::-1]

    def outcomes(self, todo):
        return [card.outcome for card in self.cards(todo)]

    def agent(self, todo):
        """The simulator's own."""
        return self.sim.world.agents[self.now(todo).run.agent_id]

    def mirrored(self, todo, condition=lambda agent: not agent.running):
        agent_id = self.now(todo).run.agent_id
        return until(lambda: (agent := self.services.snapshot().agents.get(agent_id)) and condition(agent) and agent)

    def tell(self, agent, script):
        """A message from Paseo's own app. It returns when the turn has ended, unless the script never ends."""
        tell(self.sim, agent, script)
        until(lambda: WORK in script or agent.record["status"] != "running")

    def prompts(self, todo):
        return prompts(self.agent(todo))

    def settle(self):
        """Returns once the workers have been through all that came before, which a new todo's delivery proves."""
        probe = self.reaches(self.launch(DONE, self.add("Probe")), "delivered")
        self.do(self.services.actions.todos.delete(probe))
