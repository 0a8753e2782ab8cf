"""What a person does about a run."""

from dataclasses import dataclass

from paseo_ops.actions.agents import check_message, send, unchanged
from paseo_ops.actions.path import Action, Actor
from paseo_ops.actions.todos import editing
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.commands import Commands
from paseo_ops.errors import Refusal
from paseo_ops.todos import checklist
from paseo_ops.todos.model import Run, Todo
from paseo_ops.todos.status import Event, transition
from paseo_ops.todos.store import TodoStore

MOVED_ON = "The run has moved on since you looked. Look again."


@dataclass(frozen=True)
class RunActions:
    commands: Commands
    store: TodoStore

    def message(self, as_shown: Todo, agent: Agent, verb: str, text: str, plans: bool = False) -> Action:
        """It ends a briefing, unless it `plans`."""

        def edit(todo: Todo) -> Todo:
            briefed = (run for run in todo.runs if run.briefing and run.cursor.turns)
            run = next((run for run in briefed if run.agent_id == agent.id), None)
            return todo.with_run(run.but(briefing_turns=run.cursor.turns + plans)) if run else todo

        def run(actor: Actor) -> str:
            check_message(text)
            unchanged(self.commands, agent)
            self.store.change(as_shown.id, edit)  # First, because the turn can end before the send returns.
            return send(self.commands, agent, text)

        return Action(verb, agent.id, as_shown.title, run)

    def read_result(self, todo: Todo, agent: Agent) -> Action:
        def run(actor: Actor) -> str:
            self.commands.timeline(agent.id, 1)  # Looking starts it, and the follower reads whoever is loaded.
            return "The agent was started. Its result will show in a moment."

        return Action("Read result", agent.id, todo.title, run)

    def accept(self, as_shown: Todo) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            return checklist.settle(todo.with_run(transition(_same_run(todo, as_shown), Event.ACCEPTED)))

        return editing(self.store, as_shown, "Accept", edit, "Accepted.")

    def set_aside(self, as_shown: Todo) -> Action:
        def edit(todo: Todo, actor: Actor) -> Todo:
            return todo.with_run(transition(_same_run(todo, as_shown), Event.SET_ASIDE, f"Set aside by {actor.name}"))

        return editing(self.store, as_shown, "Set aside", edit, "Set aside. Its agent was not touched.")


def _same_run(todo: Todo, as_shown: Todo) -> Run:
    run, saw = todo.run, as_shown.run
    if not run or not saw or (run.id, run.status, run.cursor.turns) != (saw.id, saw.status, saw.cursor.turns):
        raise Refusal(MOVED_ON)
    return run
