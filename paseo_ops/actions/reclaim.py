"""Getting memory back, and measuring what really came back."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from paseo_ops.actions.agents import agent_action, current, unchanged
from paseo_ops.actions.runner import Action, Actor
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.commands import Commands
from paseo_ops.daemon.errors import DaemonError, NoReply, Rejected
from paseo_ops.errors import Refusal
from paseo_ops.fleet import reclaim
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.memory import leftovers
from paseo_ops.memory.alarms import Alarms
from paseo_ops.memory.known import KnownAgent
from paseo_ops.memory.leftovers import Leftover, inspect
from paseo_ops.memory.model import Instance, Member, total
from paseo_ops.memory.sampler import Sampler
from paseo_ops.words import processes, size

RESCANS = (1.0, 2.0, 4.0)
"""When to rescan, in seconds after a close. A provider takes a moment to exit."""
STARTED_AGAIN = "The agent has been started again, so these may be in use. Nothing was ended."


@dataclass(frozen=True)
class ReclaimActions:
    commands: Commands
    sampler: Sampler
    fleet: Callable[[], Fleet]
    """Builds a new snapshot at each call."""
    alarms: Alarms

    def close(self, as_shown: Agent) -> Action:
        """Closes one agent after the person saw a warning, so it is refused only if the agent has changed since."""

        def run() -> str:
            self.sampler.fresh()
            return self._close(unchanged(self.commands, as_shown))

        return agent_action(as_shown, "Close", run)

    def close_if_idle(self, as_shown: Agent, must_be_stale: bool) -> Action:
        """Closes an agent as part of a bulk action, so it is refused on any `reclaim.objection`."""

        def run() -> str:
            self.sampler.fresh_with_cpu()
            agent, fleet = unchanged(self.commands, as_shown), self.fleet()
            if objection := reclaim.objection(fleet, agent):
                raise Refusal(f"Left open: {objection}.")
            if must_be_stale and not reclaim.is_stale(fleet, agent):
                raise Refusal("Left open: it no longer counts as one that can close.")
            # Paseo 0.11 to 0.15 shows running subagents only when asked, which would start an unloaded agent.
            if agent.loaded and self.commands.running_helpers(agent.id):
                raise Refusal(f"Left open: {reclaim.IN_THE_BACKGROUND}.")
            return self._close(agent)

        return agent_action(as_shown, "Reclaim" if must_be_stale else "Release", run)

    @property
    def ends_gently(self) -> bool:
        return self.sampler.scanner.system.ends_gently

    def leftovers(self, agent_id: str) -> list[Leftover]:
        """Inspects an agent's leftovers in a fresh sample. It changes nothing, so it is safe for any agent id."""
        self.sampler.fresh_with_cpu()
        return self._inspect(agent_id)

    def end_leftovers(self, as_shown: Agent, chosen: Sequence[Leftover]) -> Action:
        def run() -> str:
            if current(self.commands, as_shown).loaded and not as_shown.loaded:
                raise Refusal(STARTED_AGAIN)
            return self._end(as_shown.id, chosen)

        return agent_action(as_shown, "End leftovers", run)

    def end_leftovers_of_departed(self, known: KnownAgent, chosen: Sequence[Leftover]) -> Action:
        def run(actor: Actor) -> str:
            # The agent may be only archived, and a message brings such an agent back.
            if (agent := self.commands.agent(known.id)) and agent.loaded:
                raise Refusal(STARTED_AGAIN)
            return self._end(known.id, chosen)

        return Action("End leftovers", known.id, known.name, run)

    def acknowledge_alarm(self, as_shown: Agent) -> Action:
        def run() -> str:
            self.alarms.acknowledge(as_shown.id)
            return "Marked as seen."

        return agent_action(as_shown, "Mark memory alarm as seen", run)

    def _inspect(self, agent_id: str) -> list[Leftover]:
        return inspect(self.sampler.scanner.system, reclaim.leftovers(self.fleet(), agent_id))

    def _end(self, agent_id: str, chosen: Sequence[Leftover]) -> str:
        if not chosen:
            raise Refusal("Tick at least one process.")
        # A daemon that was started from this agent carries its marker, and only the pid file tells them apart.
        if not self.commands.client.home.supervisor_pid():
            raise Refusal("The daemon's pid file does not say which process it is. Nothing was ended.")
        self.sampler.fresh()
        as_shown = {leftover.member.key: leftover for leftover in chosen}
        targets = [leftover for leftover in self._inspect(agent_id) if leftover.member.key in as_shown]
        if not targets:
            raise Refusal("They have already ended.")
        for target in targets:
            if target.holds_something and not as_shown[target.member.key].holds_something:
                change = f"{_named(target.member)} has come into use since you looked: {target.signs_of_use[0]}"
                raise Refusal(f"{change}. Nothing was ended.")
        survivors = leftovers.end(self.sampler.scanner.system, (target.member.key for target in targets))
        self.sampler.fresh()
        ended = [target.member for target in targets if target.member.key not in survivors]
        names = ", ".join(map(_named, ended))
        report = f"Ended {processes(len(ended))} and freed {_amount(ended)}: {names}." if ended else ""
        return f"{report} {processes(len(survivors))} could not be ended.".strip() if survivors else report

    def _close(self, agent: Agent) -> str:
        before = self.fleet().instance(agent.id)
        if not agent.loaded:
            raise Refusal("The daemon has not loaded this agent, so there is nothing to close.")
        self.commands.close(agent.id)
        closed_at = time.monotonic()
        after: Instance | None = None
        for delay in RESCANS if before else ():
            time.sleep(max(0, closed_at + delay - time.monotonic()))
            if not (after := self.sampler.fresh().of_agent(agent.id)):
                break
        try:
            now = self.commands.agent(agent.id)
        except DaemonError as error:
            raise NoReply(f"The daemon accepted the close, but did not confirm it. {error}") from None
        if now and now.loaded:
            raise Rejected(
                "The daemon accepted the close, but the agent is loaded. Something may have started it again."
            )
        if not before:
            return "Closed. It had no process on this host to measure."
        surviving = {member.key for member in after.members} if after else set()
        report = f"Closed. Freed {_amount([member for member in before.members if member.key not in surviving])}."
        if after:
            report += f" {processes(len(after.members))} survived, holding {size(after.figures.size)}: see Memory."
        return report


def _named(member: Member) -> str:
    return f"{member.name} (pid {member.pid})"


def _amount(members: Sequence[Member]) -> str:
    figures = total([member.figures for member in members])
    resident = f"{size(figures.resident)} resident"
    about = "about " * any(member.estimated for member in members)
    return about + (resident if figures.commit is None else f"{size(figures.commit)} of commit, {resident}")
