"""What a row says about an open turn: its current step, or that it is silent or looping."""

from datetime import datetime, timedelta

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.timeline import ASSISTANT, TOOL, TimelineItem
from paseo_ops.fleet.snapshot import Fleet, stall
from paseo_ops.turns.conversation import REASONING
from paseo_ops.views import call_lines
from paseo_ops.views.rows import Badge, Note
from paseo_ops.words import escape_controls, shortened

BADGES = {"silent": Badge("Silent", "orange", "hourglass_empty"), "looping": Badge("Looping", "orange", "repeat")}
IDLE_PERCENT = 2.0
_STEPS = {ASSISTANT: "Writing a reply", REASONING: "Thinking", "todo": "Checklist", "compaction": "Compacting context"}


def working_since(fleet: Fleet, agent: Agent) -> datetime | None:
    """When the agent's turn started, or None if the turn is over or waits for an answer."""
    works = agent.at_work and not agent.blocking_requests and not fleet.is_dead(agent)
    return (agent.active_turn.started_at if agent.active_turn else agent.prompted_at) if works else None


def current_step(fleet: Fleet, agent: Agent) -> list[Note]:
    """The step that a working agent is on. Empty for a stalled turn, whose `notes` name the step."""
    activity = fleet.activity_of(agent) if working_since(fleet, agent) and not stall(fleet, agent) else None
    return [_step_note("", activity.step, agent)] if activity and activity.step else []


def notes(fleet: Fleet, agent: Agent) -> list[Note]:
    if not (stalled := stall(fleet, agent)):
        return []
    activity = stalled.activity
    if stalled.kind == "looping":
        calls = [_step_note(f"{each.count:,} times: ", each.call, agent) for each in activity.loop]
        return [Note("It keeps making the same calls, with the same results."), *calls]
    heard = Note(f"Nothing heard for {activity.silence // timedelta(minutes=1):,} min. {_cpu(fleet, agent)}")
    return [heard, _step_note("Last step: ", activity.step, agent)] if activity.step else [heard]


def _step_note(lead: str, step: TimelineItem, agent: Agent) -> Note:
    """A step as a note. Viewers see the kind of a tool call, but not what it was used on."""
    if step.type != TOOL or step.is_prompt:
        label = "Reading its prompt" if step.is_prompt else _STEPS.get(step.type, shortened(step.type, 20))
        return Note(f"{lead}{label}")
    kind = f"{lead}{call_lines.kind_of(step).label}{', still running' if lead and step.status == 'running' else ''}"
    subject = escape_controls(" ".join(call_lines.subject_of(step, agent.cwd).split()))
    return Note(" · ".join(filter(None, (kind, subject))), for_viewers=kind)


def _cpu(fleet: Fleet, agent: Agent) -> str:
    if (percent := fleet.cpu(agent.id)) is None:
        return "Its use of CPU is not known."
    return "Its processes use no CPU." if percent < IDLE_PERCENT else f"Its processes use {percent:.0f}% of a core."
