"""Changes to how an agent goes on: a reply, its permission mode, and its plan."""

from dataclasses import dataclass

from paseo_ops.actions.agents import agent_action, check_message, current, send
from paseo_ops.actions.runner import Action
from paseo_ops.daemon.agent import Agent, Mode
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import AlreadyAnswered
from paseo_ops.daemon.permission import Permission, decision
from paseo_ops.errors import Refusal

REVISE_THE_PLAN = "Do not implement this plan yet. Revise it with these comments, and propose it again:\n\n"
PLAN_GONE = "That plan was already answered, withdrawn or changed. Your comments were not sent."


@dataclass(frozen=True)
class SteeringActions:
    commands: Commands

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
