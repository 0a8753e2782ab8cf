"""What the queue does about a run without asking: an unattended run's next step, and stopping a turn at a limit."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from paseo_ops.clock import EPOCH
from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet.cost import cost_today
from paseo_ops.fleet.deliveries import Verdict, failure_message, verdict
from paseo_ops.fleet.outages import outages
from paseo_ops.fleet.snapshot import Fleet, derived
from paseo_ops.todos import prompts
from paseo_ops.todos.model import CLAIMS, Run, RunStatus, StepKind, Todo, TodoRun, Unattended
from paseo_ops.todos.runs import NO_AGENT
from paseo_ops.turns.model import Cause, Turn, TurnOutcome
from paseo_ops.words import counted, listed

MAX_REPEATS = {StepKind.SEND_BACK: 2, StepKind.AFTER_RESET: 3}
"""How often one run may take each kind of step. Any other kind is taken once."""
OVERLOAD_PAUSE = timedelta(seconds=20)
START_TIMEOUT = timedelta(minutes=2)
"""For this long, a prompt that was handed to the daemon may still arrive. The daemon itself waits for 60 s."""


class DueStep(NamedTuple):
    kind: StepKind
    reason: str
    message: str = ""
    not_before: datetime = EPOCH


@derived
def due_steps(fleet: Fleet) -> dict[str, DueStep]:
    """Each unattended run's next step, by run id. There are none while the queue is paused or over budget."""
    if fleet.settings.queue_paused or budget_hold(fleet) or not fleet.daemon.connected:
        return {}
    due = {}
    for todo, run in fleet.newest_runs:
        if (unattended := run.unattended) and not (unattended.ended or run.overridden):
            step = None if todo.queued else _next_step(fleet, todo, run, unattended)
            if step and sum(each.kind == step.kind for each in run.steps) < MAX_REPEATS.get(step.kind, 1):
                due[run.id] = step
    return due


def _next_step(fleet: Fleet, todo: Todo, run: Run, unattended: Unattended) -> DueStep | None:
    if not run.agent_id:
        is_second_try = any(step.kind == StepKind.RELAUNCH for each in todo.runs[-2:-1] for step in each.steps)
        return DueStep(StepKind.RELAUNCH, NO_AGENT) if run.note == NO_AGENT and not is_second_try else None
    agent = fleet.agents.get(run.agent_id)
    if not agent or not _is_at_rest(fleet, agent) or any(step.turn == run.cursor.turns for step in run.steps):
        return None
    if prompt := run.launch.unsent_prompt:
        if run.status != RunStatus.WAITING or agent.last_user_message_at:
            return None
        not_before = (run.changed_at or EPOCH) + START_TIMEOUT if unattended.last_sent else EPOCH
        step: DueStep | None = DueStep(StepKind.PROMPT, "Its launch was cut off before its prompt.", prompt, not_before)
    elif (turn := fleet.turn_of(agent)) and turn.ended_at == run.cursor.read_until:
        step = _send_back(fleet, run, unattended) if run.status in CLAIMS else _step_after_turn(run, turn)
    else:
        return None
    if step and (outage := outages(fleet).get(agent.provider)):
        return step._replace(not_before=max(step.not_before, outage.resets_at)) if outage.resets_at else None
    return step


def _is_at_rest(fleet: Fleet, agent: Agent) -> bool:
    """Whether the agent is idle, and waits for no child or background job that would wake it."""
    if agent.archived_at or agent.pending_permissions or fleet.works_in_background(agent):
        return False
    crew = (fleet.agents[each] for each in fleet.tree.with_descendants([agent.id]))
    return not any(each.loaded and each.at_work for each in crew)


def _step_after_turn(run: Run, turn: Turn) -> DueStep | None:
    if turn.outcome == TurnOutcome.CUT_OFF:
        return DueStep(StepKind.AFTER_RESTART, "Its turn was cut off by a restart.", prompts.CONTINUE)
    if turn.cause == Cause.OVERLOADED:
        reason = "Its provider was overloaded."
        return DueStep(StepKind.AFTER_OVERLOAD, reason, prompts.CONTINUE, turn.ended_at + OVERLOAD_PAUSE)
    if turn.cause == Cause.LIMIT and turn.resets_at:
        return DueStep(StepKind.AFTER_RESET, "It hit its plan's limit.", prompts.CONTINUE, turn.resets_at)
    if run.status == RunStatus.WAITING:
        return DueStep(StepKind.REMINDER, "Its turn ended with no status.", prompts.REMINDER)
    return None


def _send_back(fleet: Fleet, run: Run, unattended: Unattended) -> DueStep | None:
    """The step that sends a delivery back, unless a person has changed the worktree since the agent left it."""
    if not run.branch or run.branch.commit != unattended.left_commit or run.cursor.decided_at != run.cursor.read_until:
        return None
    found = verdict(fleet, run)
    if found in (Verdict.UNCOMMITTED, Verdict.UNFINISHED) and unattended.left_uncommitted:
        return DueStep(StepKind.SEND_BACK, run.branch.obstacle, prompts.commit_request(run.branch.obstacle))
    if found == Verdict.CHECK_FAILED and (message := failure_message(fleet, run)):
        return DueStep(StepKind.SEND_BACK, "Its check failed.", message)
    return None


def budget_hold(fleet: Fleet) -> str | None:
    budget, today = fleet.settings.daily_budget_usd, cost_today(fleet)
    if not budget or today.dollars < budget:
        return None
    return f"Held: today has cost ${today.dollars:,.2f}, and the budget is ${budget:,.2f}. {unpriced(fleet)}".rstrip()


def unpriced(fleet: Fleet) -> str:
    providers = cost_today(fleet).unpriced
    return f"That leaves out what reports no cost: {listed(providers)}." if providers else ""


def over_a_limit(fleet: Fleet) -> Iterator[tuple[TodoRun, Agent, str]]:
    """Each run whose open turn must be stopped, unattended or not, with the reason."""
    minutes, calls = fleet.settings.todo_minutes, fleet.settings.todo_tool_calls
    for agent_id in fleet.activities if minutes or calls else ():
        todo_run, agent = fleet.runs.get(agent_id), fleet.agents.get(agent_id)
        if not (todo_run and agent and (activity := fleet.activity_of(agent))):
            continue
        if (latest := fleet.latest_turns.get(agent_id)) and latest.ended_at > (todo_run.run.cursor.read_until or EPOCH):
            continue  # The run has not counted the previous turn yet, and would attribute the stop to that turn.
        if minutes and activity.working_time >= timedelta(minutes=minutes):
            yield todo_run, agent, f"It worked for {minutes:g} min in one turn, which is the limit."
        elif calls and activity.tool_calls > calls:
            yield todo_run, agent, f"It passed the limit of {counted(calls, 'tool call')} in one turn."
