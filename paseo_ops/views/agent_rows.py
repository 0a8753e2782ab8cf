"""What every list says about an agent, the controls that it offers, and whether it matches a search."""

from datetime import datetime, timedelta

import humanize

from paseo_ops import words
from paseo_ops.crew.ledger import Spend
from paseo_ops.crew.state import State
from paseo_ops.daemon import agent
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.permission import Permission
from paseo_ops.daemon.timeline import ASSISTANT, TOOL, TimelineItem
from paseo_ops.fleet.inbox import news
from paseo_ops.fleet.progress import has_delivered
from paseo_ops.fleet.snapshot import Fleet, stall
from paseo_ops.todos.markers import without_markers
from paseo_ops.turns.conversation import REASONING
from paseo_ops.turns.model import Cause, TurnOutcome
from paseo_ops.views import tool_calls
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import AgentRequest, News
from paseo_ops.views.markup.markdown import first_lines
from paseo_ops.views.rows import Badge, Button, Note, link
from paseo_ops.words import escape_controls, has_terms, shortened, size

BADGES = {
    State.NEEDS_INPUT: Badge(State.NEEDS_INPUT.label, "orange", "front_hand"),
    State.FAILED: Badge(State.FAILED.label, "red", "error"),
    State.READY: Badge(State.READY.label, "green", "mark_chat_unread"),
    State.WORKING: Badge(State.WORKING.label, "blue", "autorenew"),
    State.IDLE: Badge(State.IDLE.label, "violet", "pause_circle"),
    State.CLOSED: Badge(State.CLOSED.label, "gray", "bedtime"),
}
ARCHIVED = Badge("Archived", "gray", "inventory_2")
DEAD = Badge("Dead", "red", "heart_broken")
DEAD_TEXT = "It says that it is running, but its process is gone."
CUT_OFF = Badge("Cut off", "red", "power_off")
CUT_OFF_TEXT = "The daemon stopped in the middle of its turn."
DROPPED = Badge("Request dropped", "orange", "link_off")
STOPPED = Badge("Stopped", "gray", "stop_circle")
BACKGROUND_TEXT = "Working in the background: its turn has ended, and a job that it started still runs."
HIDDEN_TEXT = "Background agent, such as a plugin's helper. Paseo's own lists hide it."
CAUSES = {
    Cause.LIMIT: "Limit reached",
    Cause.OVERLOADED: "Provider overloaded",
    Cause.NO_CREDIT: "Out of credit",
    Cause.BAD_KEY: "Key or sign-in refused",
}
STALL_BADGES = {"silent": Badge("Silent", "orange", "hourglass_empty"), "looping": Badge("Looping", "orange", "repeat")}
IDLE_PERCENT = 2.0
_STEPS = {ASSISTANT: "Writing a reply", REASONING: "Thinking", "todo": "Checklist", "compaction": "Compacting context"}


def badge(fleet: Fleet, agent: Agent) -> Badge:
    if agent.archived_at:
        return ARCHIVED
    if fleet.is_dead(agent):
        return DEAD
    if stalled := stall(fleet, agent):
        return STALL_BADGES[stalled.kind]
    if fleet.dropped_at(agent) and news(fleet, agent):
        return DROPPED
    match fleet.states[agent.id], fleet.outcome_of(agent):
        case State.FAILED, TurnOutcome.CUT_OFF:
            return CUT_OFF
        case State.IDLE, TurnOutcome.STOPPED:
            return STOPPED
        case state, _:
            return BADGES[state]


def open_in_paseo(fleet: Fleet, agent_id: str, prominent: bool = False) -> tuple[Button, ...]:
    server = fleet.daemon.server
    href = agent.agent_link(server.server_id, agent_id, fleet.settings.paseo_web_url) if server else None
    return link("Open in Paseo", href, prominent)


def request_note(request: Permission) -> Note:
    # Any field of a tool's request can hold a command or a token, depending on the provider.
    kind, summary = words.shortened(request.kind, 20), words.shortened(request.summary)
    if request.plan and not request.command:
        summary = "Plan: " + " · ".join(first_lines(request.plan).splitlines())
    for_viewers = "" if request.questions else f"Has a {kind} request. Only operators see what it is."
    return Note(words.shortened(words.escape_controls(summary)), None, request.command is not None, for_viewers)


def failure_text(fleet: Fleet, agent: Agent) -> str | None:
    """The agent's error, preceded by its recognised cause and any time at which the limit resets."""
    error, turn = fleet.error_of(agent), fleet.turn_of(agent)
    if not (error and turn and turn.cause in CAUSES):
        return error
    reset = ""
    if turn.resets_at:
        span = humanize.precisedelta(abs(turn.resets_at - fleet.now), "minutes", format="%.0f")
        reset = f"; it resets in {span}" if turn.resets_at > fleet.now else "; it has reset since"
    return f"{CAUSES[turn.cause]}{reset}. {error}"


def notes(fleet: Fleet, agent: Agent) -> list[Note]:
    found = [request_note(request) for request in agent.pending_permissions]
    if fleet.is_background(agent):
        found.append(Note(HIDDEN_TEXT))
    if failure := failure_text(fleet, agent):
        found.append(Note(words.shortened(failure)))
    if badge(fleet, agent) == CUT_OFF:
        found.append(Note(CUT_OFF_TEXT))
    if fleet.is_dead(agent):
        found.append(Note(DEAD_TEXT))
    elif stalled := stall_notes(fleet, agent):
        found += stalled
    elif fleet.has_background_work(agent):
        found.append(Note(BACKGROUND_TEXT))
    return found


def answer_buttons(fleet: Fleet, agent: Agent) -> tuple[Button, ...]:
    return present(
        *(on_agent.ANSWER.button(fleet, AgentRequest(agent, each), True) for each in agent.pending_permissions)
    )


def stall_buttons(fleet: Fleet, agent: Agent) -> tuple[Button, ...]:
    controls = (on_agent.STOP, on_agent.REDIRECT) if stall(fleet, agent) else ()
    return present(*(control.button(fleet, agent, True) for control in controls))


def seen_button(fleet: Fleet, agent: Agent, prominent: bool = False) -> Button | None:
    return on_agent.MARK_AS_SEEN.button(fleet, News(agent, fleet.news_at(agent)), prominent)


def buttons(fleet: Fleet, agent: Agent) -> tuple[Button, ...]:
    """Every button that applies to the agent now. The prominent ones are on the row, and the rest in its menu."""
    delivered = has_delivered(fleet, agent)
    review = on_review.REVIEW_CHANGES.button(fleet, agent, delivered)
    return present(
        *answer_buttons(fleet, agent),
        on_agent.RELOAD.button(fleet, agent, True),
        on_agent.REDIRECT.button(fleet, agent, True),
        review if delivered else None,
        on_agent.NUDGE.button(fleet, agent, not (agent.pending_permissions or delivered)),
        on_agent.STOP.button(fleet, agent, stall(fleet, agent) is not None),
        seen_button(fleet, agent),
        None if delivered else review,
        on_agent.CHANGE_MODE.button(fleet, agent),
        *open_in_paseo(fleet, agent.id),
        *(control.button(fleet, agent) for control in (on_agent.CLOSE, on_agent.DETACH, on_agent.ARCHIVE)),
    )


def working_since(fleet: Fleet, agent: Agent) -> datetime | None:
    """When the agent's turn started, or None if the turn is over or waits for an answer."""
    works = agent.at_work and not agent.blocking_requests and not fleet.is_dead(agent)
    return (agent.active_turn.started_at if agent.active_turn else agent.prompted_at) if works else None


def current_step(fleet: Fleet, agent: Agent) -> list[Note]:
    """The step that a working agent is on. Empty for a stalled turn, whose `stall_notes` name the step."""
    activity = fleet.activity_of(agent) if working_since(fleet, agent) and not stall(fleet, agent) else None
    return [_step_note("", activity.step, agent)] if activity and activity.step else []


def stall_notes(fleet: Fleet, agent: Agent) -> list[Note]:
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
    kind = f"{lead}{tool_calls.kind_of(step).label}{', still running' if lead and step.status == 'running' else ''}"
    subject = escape_controls(" ".join(tool_calls.subject_of(step, agent.cwd).split()))
    return Note(" · ".join(filter(None, (kind, subject))), for_viewers=kind)


def _cpu(fleet: Fleet, agent: Agent) -> str:
    if (percent := fleet.cpu(agent.id)) is None:
        return "Its use of CPU is not known."
    return "Its processes use no CPU." if percent < IDLE_PERCENT else f"Its processes use {percent:.0f}% of a core."


def result_notes(fleet: Fleet, agent: Agent) -> list[Note]:
    """The first lines of the agent's unread result."""
    if fleet.states.get(agent.id) != State.READY or not (turn := fleet.turn_of(agent)):
        return []
    return [Note(text, quoted=True)] if (text := first_lines(without_markers(turn.last_message))) else []


def matches(fleet: Fleet, agent: Agent, terms: list[str], *more: str) -> bool:
    if not terms:
        return True
    labels = (f"{key}={value}" for key, value in agent.labels.items())
    workspace = fleet.workspace_label(agent.workspace_id)
    return has_terms(terms, agent.name, agent.id, agent.runtime, agent.cwd, workspace, *labels, *more)


def cost_text(spend: Spend) -> str:
    """A cost in dollars, or empty if no agent reports one: unknown is not zero."""
    share = "" if spend.reporting == spend.agents else f" ({spend.reporting} of {spend.agents} report cost)"
    return f"${spend.dollars:,.2f}{share}" if spend.reporting else ""


def spend_text(spend: Spend) -> str:
    return ", ".join(filter(None, (cost_text(spend), size(spend.memory) if spend.memory else "")))
