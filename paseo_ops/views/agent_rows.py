"""What every list says about an agent, and the controls that it offers."""

import humanize

from paseo_ops import words
from paseo_ops.crew.state import State
from paseo_ops.daemon import agent
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.permission import Permission
from paseo_ops.fleet.inbox import news
from paseo_ops.fleet.progress import has_delivered
from paseo_ops.fleet.snapshot import Fleet, stall
from paseo_ops.turns.model import Cause, TurnOutcome
from paseo_ops.views import stall_notes
from paseo_ops.views.controls import agents as on_agent
from paseo_ops.views.controls import review as on_review
from paseo_ops.views.controls.control import present
from paseo_ops.views.controls.targets import Asking, News
from paseo_ops.views.markup.first_lines import first_lines
from paseo_ops.views.rows import Badge, Button, Note, link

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


def badge(fleet: Fleet, agent: Agent) -> Badge:
    if agent.archived_at:
        return ARCHIVED
    if fleet.is_dead(agent):
        return DEAD
    if stalled := stall(fleet, agent):
        return stall_notes.BADGES[stalled.kind]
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
    elif stalled := stall_notes.notes(fleet, agent):
        found += stalled
    elif fleet.has_background_work(agent):
        found.append(Note(BACKGROUND_TEXT))
    return found


def answer_buttons(fleet: Fleet, agent: Agent) -> tuple[Button, ...]:
    return present(*(on_agent.ANSWER.button(fleet, Asking(agent, each), True) for each in agent.pending_permissions))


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
