"""What a person does about a run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from paseo_ops.actions.agents import check_message, send, unchanged
from paseo_ops.actions.runner import Action, Actor
from paseo_ops.actions.todos import editing
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import Rejected, Unreachable
from paseo_ops.errors import Refusal
from paseo_ops.fleet import progress
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.fleet.unattended import DueStep, due_steps
from paseo_ops.todos import checklist, prompts
from paseo_ops.todos.model import GoAhead, Queued, Run, RunStatus, StepKind, Todo, TodoRun
from paseo_ops.todos.runs import InFlight
from paseo_ops.todos.status import Event, transition
from paseo_ops.todos.store import TodoStore

MOVED_ON = "The run has moved on since you looked. Look again."


class NoSlot(Refusal):
    pass


@dataclass(frozen=True)
class RunActions:
    commands: Commands
    store: TodoStore
    fleet: Callable[[], Fleet]
    in_flight: InFlight

    def message(self, as_shown: Todo, agent: Agent, verb: str, text: str, plans: bool = False) -> Action:
        """Sends a message to the run's agent. That ends a briefing, unless `plans` asks for more planning."""

        def edit(todo: Todo) -> Todo:
            briefed = (run for run in todo.runs if run.briefing and run.cursor.turns)
            run = next((run for run in briefed if run.agent_id == agent.id), None)
            return todo.with_run(run.replace(briefing_turns=run.cursor.turns + plans)) if run else todo

        def run(actor: Actor) -> str:
            check_message(text)
            unchanged(self.commands, agent)
            # Store the change before sending, because the turn can end before the send returns.
            self.store.change(as_shown.id, edit)
            return send(self.commands, agent, text)

        return Action(verb, agent.id, as_shown.title, run)

    def go_ahead(self, as_shown: Todo, agent: Agent, answers: str) -> Action:
        """Ends a briefing. With no slot free, the go-ahead waits ahead of the queue and is sent later."""

        def run(actor: Actor) -> str:
            message = GoAhead(text=check_message(prompts.go_ahead(answers)), by=actor.name)
            unchanged(self.commands, agent)

            def hold(todo: Todo) -> Todo:
                return todo.with_run(
                    transition(_same_run(todo, as_shown), Event.GO_AHEAD_HELD).replace(go_ahead=message)
                )

            with self.in_flight.holding(as_shown.runs[-1]):
                todo = self.store.change(as_shown.id, hold)
                try:
                    return self.send_go_ahead(TodoRun(todo, todo.runs[-1]), agent).run(actor)
                except NoSlot as reason:
                    return f"It goes ahead before any queued todo. {reason}"

        return Action("Go ahead", agent.id, as_shown.title, run)

    def send_go_ahead(self, held: TodoRun, agent: Agent) -> Action:
        def run(actor: Actor) -> str:
            if not held.run.go_ahead:
                raise Refusal(MOVED_ON)
            self._start_turn(
                held, agent, held.run.go_ahead.text, lambda run: run.replace(briefing_turns=run.cursor.turns)
            )
            return "Message sent."

        return Action("Go ahead", agent.id, held.todo.title, run)

    def take_step(self, as_shown: TodoRun, agent: Agent, step: DueStep) -> Action:
        """Sends an unattended run's next message."""

        def record(run: Run) -> Run:
            if due_steps(self.fleet()).get(run.id) != step:
                raise Refusal(MOVED_ON)
            delivery = run.delivery.replace(sent_back=run.delivery.sent_back + (step.kind == StepKind.SEND_BACK))
            run = run.with_step(step.kind, step.reason).with_last_sent(prompts.fingerprint(step.message))
            return run.replace(delivery=delivery)

        def run(actor: Actor) -> str:
            self._start_turn(as_shown, unchanged(self.commands, agent), step.message, record)
            return f"{step.reason} Message sent."

        return Action(step.kind.label, agent.id, as_shown.todo.title, run)

    def queue_again(self, as_shown: TodoRun, step: DueStep) -> Action:
        """Queues a todo again whose unattended launch was cut off before it had an agent."""

        def edit(todo: Todo, actor: Actor) -> Todo:
            run = _same_run(todo, as_shown.todo)
            if due_steps(self.fleet()).get(run.id) != step or not run.unattended:
                raise Refusal(MOVED_ON)
            queued = Queued(
                launch=run.unattended.launch.replace(prompt=run.launch.unsent_prompt or ""), by=run.unattended.by
            )
            return todo.with_run(run.with_step(step.kind, step.reason)).replace(queued=queued)

        return editing(self.store, as_shown.todo, step.kind.label, edit, f"{step.reason} Queued again.")

    def stop_at_limit(self, as_shown: TodoRun, agent: Agent, reason: str) -> Action:
        """Stops a turn that is over a limit. Unlike a message, a lost stop is safe to repeat."""

        def record(todo: Todo) -> Todo:
            if not (run := todo.find_run(as_shown.run.id)) or run.cursor.turns != as_shown.run.cursor.turns:
                raise Refusal("Its turn has already ended.")
            return todo if run.limit_reached(run.cursor.turns) else todo.with_run(run.with_step(StepKind.STOP, reason))

        def run(actor: Actor) -> str:
            if not unchanged(self.commands, agent).running:
                raise Refusal("Its turn has already ended.")
            self.store.change(as_shown.todo.id, record)
            self.commands.stop(agent.id)
            return f"{reason} Stopped."

        return Action(StepKind.STOP.label, agent.id, as_shown.todo.title, run)

    def _start_turn(self, as_shown: TodoRun, agent: Agent, text: str, record: Callable[[Run], Run]) -> None:
        """Takes a slot and stores that before sending, so that a crash may lose the message but not repeat it."""

        def take_slot(todo: Todo) -> Todo:
            run, fleet = _same_run(todo, as_shown.todo), self.fleet()
            if hold := progress.message_hold(fleet, run):
                raise NoSlot(hold)
            if not (first := progress.next_in_line(fleet)) or first.run.id != run.id:
                raise NoSlot("Others are in line before it.")
            return todo.with_run(transition(record(run), Event.MESSAGE_SENT)).replace(completed_at=None)

        def give_back(todo: Todo, error: Exception) -> Todo:
            if not (run := todo.find_run(as_shown.run.id)) or run.status != RunStatus.WORKING:
                return todo
            run = run.replace(briefing_turns=as_shown.run.briefing_turns)
            return todo.with_run(transition(run, Event.CAME_TO_REST, f"Its agent did not get the message. {error}"))

        with self.in_flight.holding(as_shown.run):
            self.store.change(as_shown.todo.id, take_slot)
            try:
                send(self.commands, agent, text)
            except (Refusal, Rejected, Unreachable) as error:
                self.store.change(as_shown.todo.id, partial(give_back, error=error))
                raise

    def read_result(self, todo: Todo, agent: Agent) -> Action:
        def run(actor: Actor) -> str:
            self.commands.timeline(agent.id, 1)  # Reading starts the agent, and the turn recorder then reads it.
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
