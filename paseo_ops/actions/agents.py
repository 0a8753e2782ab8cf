"""Changes to an agent. Each takes the agent as the person saw it, and asks the daemon whether that still holds."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime

from paseo_ops.actions.runner import Action, Actor
from paseo_ops.crew.tree import ArchivePreview, preview_archive
from paseo_ops.daemon.agent import Agent, Mode
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import AlreadyAnswered, NoReply, Unreachable
from paseo_ops.daemon.permission import Permission, decision
from paseo_ops.daemon.wire import Json
from paseo_ops.errors import Refusal
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.todos.prompts import MAX_MESSAGE
from paseo_ops.words import counted

ALREADY_ANSWERED = "That request was already answered or withdrawn. Your answer had no effect."
DROPPED = "That request was dropped when the agent was closed or the daemon restarted. The agent must ask again."
REVISE_THE_PLAN = "Do not implement this plan yet. Revise it with these comments, and propose it again:\n\n"
PLAN_GONE = "That plan was already answered, withdrawn or changed. Your comments were not sent."


@contextmanager
def _read_only() -> Iterator[None]:
    """A read that times out has changed nothing, so report it as a plain failure."""
    try:
        yield
    except NoReply as error:
        raise Unreachable(f"{error} Nothing was done.") from None


def current(commands: Commands, as_shown: Agent) -> Agent:
    with _read_only():
        agent = commands.agent(as_shown.id)
    if agent is None:
        raise Refusal("The agent no longer exists.")
    return agent


def unchanged(commands: Commands, as_shown: Agent) -> Agent:
    """Fetches the agent, and refuses if it has changed in a way that matters to a message, a stop or a close."""
    agent = current(commands, as_shown)
    if agent.archived_at and not as_shown.archived_at:
        cause = "has been archived"
    elif {each.id for each in agent.pending_permissions} - {each.id for each in as_shown.pending_permissions}:
        cause = "has asked for something"
    elif agent.last_user_message_at != as_shown.last_user_message_at:
        cause = "has been sent another message"
    elif _at_work(agent) and not (_at_work(as_shown) or as_shown.status == "initializing"):
        cause = "has started working"
    elif as_shown.loaded and not agent.loaded:
        cause = "has been closed"
    else:
        return agent
    raise Refusal(f"The agent {cause} since you looked. Nothing was done: look again.")


def _at_work(agent: Agent) -> bool:
    """Whether the agent is working. Paseo also says "running" of one that waits for an answer."""
    return agent.status == "running" and not agent.pending_permissions


def check_message(text: str) -> str:
    if not text.strip():
        raise Refusal("Write a message first.")
    if len(text) > MAX_MESSAGE:
        raise Refusal(f"A message can have at most {MAX_MESSAGE:,} characters.")
    return text


def send(commands: Commands, as_shown: Agent, text: str, steer: bool = False) -> str:
    check_message(text)
    unchanged(commands, as_shown)
    commands.send(as_shown.id, text, steer)
    return "Message sent."  # The daemon does not say whether it steered or interrupted.


def _came_second(response: Json, first_behavior: str | None) -> str:
    """Reports that another answer came first. If it differed, refuse, so nobody takes it for their own."""
    if first_behavior == "allow" and response["behavior"] != "allow":
        raise Refusal("Someone else allowed it first, so it was not denied. Stop the agent if it must not go ahead.")
    if first_behavior == "deny" and response["behavior"] != "deny":
        raise Refusal("It was denied or withdrawn first, so it was not allowed.")
    return ALREADY_ANSWERED


def agent_action(agent: Agent, verb: str, run: Callable[[], str]) -> Action:
    return Action(verb, agent.id, agent.name, lambda actor: run())


@dataclass(frozen=True)
class AgentActions:
    commands: Commands
    acknowledged: KeyValueStore[datetime]

    def nudge(self, as_shown: Agent, text: str) -> Action:
        return agent_action(as_shown, "Nudge", lambda: send(self.commands, as_shown, text))

    def redirect(self, as_shown: Agent, text: str, steer: bool) -> Action:
        return agent_action(as_shown, "Redirect", lambda: send(self.commands, as_shown, text, steer))

    def stop(self, as_shown: Agent) -> Action:
        def run() -> str:
            if not unchanged(self.commands, as_shown).running:
                raise Refusal("Its turn has already ended.")
            self.commands.stop(as_shown.id)
            return "Stopped."

        return agent_action(as_shown, "Stop", run)

    def answer(self, as_shown: Agent, request: Permission, response: Json, label: str = "") -> Action:
        """Answers a request. `label` names the chosen answer, and is empty for a question's answers."""

        def run() -> str:
            agent = current(self.commands, as_shown)
            pending = {each.id: each for each in agent.pending_permissions}
            if request.id not in pending:
                behavior = self.commands.client.resolutions.behavior(agent.id, request.id)
                if not agent.loaded and behavior != "allow":
                    raise Refusal(DROPPED)
                return _came_second(response, behavior)
            if pending[request.id] != request:
                raise Refusal("The request has changed since you looked. Nothing was sent: look again.")
            if request.kind == "question" and response == decision(allow=True):
                raise Refusal("A question needs its answers: the provider would otherwise pick for you.")
            if "message" in response and not request.takes_reason:
                raise Refusal("This provider would not get the reason. Deny it without one, and then nudge the agent.")
            try:
                self.commands.answer(as_shown.id, request.id, response)
            except AlreadyAnswered as first:
                return _came_second(response, first.behavior)
            return f"Answered: {label}." if label else "Answers sent."

        # The log is open to viewers and outlives the request, so it names the tool and not the command.
        return agent_action(as_shown, f"Answer {request.tool or request.kind} request", run)

    def detach(self, as_shown: Agent) -> Action:
        def run() -> str:
            if not as_shown.parent_id or current(self.commands, as_shown).parent_id != as_shown.parent_id:
                raise Refusal("It is no longer that agent's child.")
            self.commands.detach(as_shown.id)
            return "Detached."

        return agent_action(as_shown, "Detach", run)

    def archive(self, preview: ArchivePreview) -> Action:
        """Archives what the preview showed. A child that is created just after the recheck goes with it, unseen."""
        as_shown = preview.archived[0]

        def run() -> str:
            now = preview_archive(unchanged(self.commands, as_shown), self.commands.client.view.agents.values())
            if not preview.covers(now):
                raise Refusal("Its crew has changed since you looked. Nothing was archived: look again.")
            self.commands.archive(as_shown.id)
            return f"Archived {counted(len(now.archived), 'agent')}."

        return agent_action(as_shown, "Archive", run)

    def archive_with_others(self, preview: ArchivePreview) -> Action:
        """Archives one of several agents. It is no error if archiving an ancestor has already archived this one."""
        alone = self.archive(preview)

        def run(actor: Actor) -> str:
            if current(self.commands, preview.archived[0]).archived_at:
                return "Archived already, or with its parent."
            return alone.run(actor)

        return replace(alone, run=run)

    def reload(self, as_shown: Agent) -> Action:
        def run() -> str:
            if unchanged(self.commands, as_shown).updated_at > as_shown.updated_at:
                raise Refusal("It has shown signs of life since you looked. Nothing was done: look again.")
            self.commands.reload(as_shown.id)
            return "Reloaded. Nudge it to carry on."

        return agent_action(as_shown, "Reload", run)

    def wake(self, as_shown: Agent) -> Action:
        def run() -> str:
            self.commands.timeline(current(self.commands, as_shown).id, 1)
            return "Started."

        return agent_action(as_shown, "Start to read messages", run)

    def mark_seen(self, news: Mapping[str, datetime], target: str) -> Action:
        """Stores Mark as seen locally, since clearing the daemon's attention flag would start a closed agent."""

        def run(actor: Actor) -> str:
            # A stale page must not mark newer news as unread again.
            self.acknowledged.update({key: max(at, self.acknowledged.items.get(key, at)) for key, at in news.items()})
            return "Marked as seen."

        return Action("Mark as seen", next(iter(news)) if len(news) == 1 else "inbox", target, run)

    def reply(self, as_shown: Agent, text: str) -> Action:
        return agent_action(as_shown, "Reply", lambda: send(self.commands, as_shown, text))

    def change_mode(self, as_shown: Agent, mode: Mode) -> Action:
        def run() -> str:
            agent = current(self.commands, as_shown)
            if not agent.loaded:
                raise Refusal("The agent has been closed since you looked. Nothing was done.")
            if agent.current_mode_id != as_shown.current_mode_id:
                raise Refusal(f"Its mode has become {agent.mode_label} since you looked. Nothing was done: look again.")
            notice = self.commands.set_mode(agent.id, mode.id)
            return f"Its mode is now {mode.label}. {notice}".strip()

        return agent_action(as_shown, "Change mode", run)

    def send_plan_back(self, as_shown: Agent, plan: Permission, comments: str) -> Action:
        def run() -> str:
            text = REVISE_THE_PLAN + check_message(comments)
            if plan not in current(self.commands, as_shown).pending_permissions:
                raise Refusal(PLAN_GONE)
            if not plan.takes_reason:
                send(self.commands, as_shown, text)  # A message dismisses the plan, and leaves the mode as it is.
            else:
                try:
                    self.commands.answer(as_shown.id, plan.id, decision(False, reason=text))
                except AlreadyAnswered:
                    raise Refusal(PLAN_GONE) from None
            return "Sent back with your comments."

        return agent_action(as_shown, "Send plan back", run)
