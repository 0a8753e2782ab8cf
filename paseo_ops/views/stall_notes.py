"""What a row says about a silent or looping agent."""

from datetime import timedelta

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.timeline import ASSISTANT, TOOL, Item
from paseo_ops.fleet.liveness import stall
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.turns.conversation import REASONING
from paseo_ops.views import call_lines
from paseo_ops.views.rows import Badge, Note
from paseo_ops.words import shortened, unmasked

BADGES = {"silent": Badge("Silent", "orange", "hourglass_empty"), "looping": Badge("Looping", "orange", "repeat")}
IDLE_PERCENT = 2.0
_STEPS = {ASSISTANT: "Writing a reply", REASONING: "Thinking", "todo": "Checklist", "compaction": "Compacting context"}


def notes(fleet: Fleet, agent: Agent) -> list[Note]:
    if not (stalled := stall(fleet, agent)):
        return []
    activity = stalled.activity
    if stalled.kind == "looping":
        calls = [step_note(f"{each.count:,} times", each.call, agent) for each in activity.loop]
        return [Note("It keeps making the same calls, with the same results.", "orange"), *calls]
    heard = Note(f"Nothing heard for {activity.silence // timedelta(minutes=1):,} min. {_cpu(fleet, agent)}", "orange")
    return [heard, step_note("Last step", activity.step, agent)] if activity.step else [heard]


def step_note(lead: str, step: Item, agent: Agent) -> Note:
    """Viewers are told the kind of a tool call, and not what it was used on."""
    if step.type != TOOL or step.is_prompt:
        label = "Reading its prompt" if step.is_prompt else _STEPS.get(step.type, shortened(step.type, 20))
        return Note(f"{lead}: {label}", "gray")
    kind = f"{lead}: {call_lines.kind_of(step).label}{', still running' if step.status == 'running' else ''}"
    subject = unmasked(" ".join(call_lines.subject_of(step, agent.cwd).split()))
    return Note(" · ".join(filter(None, (kind, subject))), "gray", for_viewers=kind)


def _cpu(fleet: Fleet, agent: Agent) -> str:
    if (percent := fleet.cpu(agent.id)) is None:
        return "Its use of CPU is not known."
    return "Its processes use no CPU." if percent < IDLE_PERCENT else f"Its processes use {percent:.0f}% of a core."
