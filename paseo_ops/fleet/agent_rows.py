"""What every list says about an agent, and the controls that it offers."""

from paseo_ops.crew.state import State, is_seen
from paseo_ops.daemon import links
from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.permission import Permission
from paseo_ops.fleet import words
from paseo_ops.fleet.liveness import is_dead, quiet_minutes
from paseo_ops.fleet.rows import Badge, Button, Note, link
from paseo_ops.fleet.snapshot import Fleet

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


def badge(fleet: Fleet, agent: Agent) -> Badge:
    if agent.archived_at:
        return ARCHIVED
    return DEAD if is_dead(fleet, agent) else BADGES[fleet.states[agent.id]]


def open_in_paseo(fleet: Fleet, agent_id: str, prominent: bool = False) -> tuple[Button, ...]:
    server = fleet.daemon.server
    href = links.agent_link(server.server_id, agent_id, fleet.settings.paseo_web_url) if server else None
    return link("Open in Paseo", href, prominent)


def request_note(request: Permission) -> Note:
    # Any field of a tool's request can hold a command or a token, depending on the provider.
    for_viewers = "" if request.questions else f"Has a {request.kind} request. Only operators see what it is."
    return Note(words.shortened(words.unmasked(request.summary)), "orange", request.command is not None, for_viewers)


def notes(fleet: Fleet, agent: Agent) -> list[Note]:
    found = [request_note(request) for request in agent.pending_permissions]
    if error := fleet.error_of(agent):
        found.append(Note(words.shortened(error), "red"))
    if is_dead(fleet, agent):
        found.append(Note(DEAD_TEXT, "red"))
    elif minutes := quiet_minutes(fleet, agent):
        found.append(Note(f"Quiet for {minutes} min", "orange"))
    return found


def answer_button(agent: Agent, request: Permission) -> Button:
    return Button("Answer", "answer", (agent.id, request.id), prominent=True)


def controls(fleet: Fleet, agent: Agent) -> list[Button]:
    """All that applies to it now. The first one or two are on the row."""
    if not fleet.daemon.connected or agent.archived_at:
        return [*open_in_paseo(fleet, agent.id)]

    def button(label: str, command: str, prominent: bool = False) -> Button:
        return Button(label, command, (agent.id,), prominent=prominent)

    buttons = [answer_button(agent, request) for request in agent.pending_permissions]
    if is_dead(fleet, agent):
        buttons.append(button("Reload", "reload", True))
    elif agent.running and not agent.pending_permissions:
        buttons.append(button("Redirect", "redirect", True))
    else:
        buttons.append(button("Nudge", "nudge", not buttons))
    if agent.running and agent.loaded:
        buttons.append(button("Stop", "stop"))
    if fleet.states[agent.id] in (State.READY, State.FAILED) and not is_seen(agent, fleet.seen.get(agent.id)):
        buttons.append(seen_button(agent))
    buttons += open_in_paseo(fleet, agent.id)
    if agent.loaded:
        buttons.append(button("Close", "close"))
    if agent.id in fleet.forest.parent and fleet.daemon.server and fleet.daemon.server.offers("agentDetach"):
        buttons.append(button("Detach", "detach"))
    return [*buttons, button("Archive", "archive")]


def seen_button(agent: Agent, prominent: bool = False) -> Button:
    """It carries the time of the news shown, so that newer news stays unread."""
    return Button("Mark as seen", "seen", (agent.id, agent.news_at.isoformat()), prominent=prominent)
