"""Controls on an agent."""

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet import inbox, reclaim
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.controls.control import Confirmation, Control
from paseo_ops.views.controls.targets import AGENT, NEWS, REQUEST, News

WHAT_CLOSING_DOES = (
    "Closing ends an agent's process. It is not archived: its record and history stay, and a message resumes it. "
    "A running turn, pending requests, and the shells and servers that it started are lost."
)
WHAT_READING_DOES = (
    "Paseo must start its process to read its messages. It is sent nothing, and holds memory until closed."
)


def _reachable(fleet: Fleet, agent: Agent) -> bool:
    return fleet.daemon.connected and not agent.archived_at


def _at_work(fleet: Fleet, agent: Agent) -> bool:
    working = agent.at_work and not agent.blocking_requests
    return _reachable(fleet, agent) and working and not fleet.is_dead(agent)


def _at_rest(fleet: Fleet, agent: Agent) -> bool:
    return _reachable(fleet, agent) and not _at_work(fleet, agent) and not fleet.is_dead(agent)


def _can_detach(fleet: Fleet, agent: Agent) -> bool:
    server = fleet.daemon.server
    return _reachable(fleet, agent) and agent.id in fleet.tree.parent and bool(server and server.offers("agentDetach"))


def _has_modes(fleet: Fleet, agent: Agent) -> bool:
    # Not `supportsDynamicModes`: Codex says false there, and changes its mode all the same.
    return _reachable(fleet, agent) and agent.loaded and len(agent.available_modes) > 1


def _has_news(fleet: Fleet, news: News) -> bool:
    return inbox.news(fleet, news.agent) is not None


def message_warnings(fleet: Fleet, agent: Agent) -> list[str]:
    """The side effects of sending the agent any message."""
    found = []
    if agent.blocking_requests:
        found.append("It is waiting for an answer. A message cancels that request.")
    elif agent.at_work:
        found.append("It is working. A message interrupts its turn.")
    if agent.archived_at:
        found.append("It is archived. A message brings it back and starts its process again.")
    elif not agent.loaded:
        found.append("It is closed. A message resumes it, and starts its process again.")
    return found


def _redirect_warnings(fleet: Fleet, agent: Agent) -> list[str]:
    return message_warnings(fleet, agent) if agent.pending_permissions or not agent.loaded else []


def _signs_of_use(fleet: Fleet, agent: Agent) -> list[str]:
    return [f"It may be in use: {objection}."] if (objection := reclaim.objection(fleet, agent)) else []


def _parent_lost(fleet: Fleet, agent: Agent) -> list[str]:
    return [f"It stops being a child of {parent.name}."] if (parent := fleet.agents.get(agent.parent_id or "")) else []


ANSWER = Control("answer", "Answer", REQUEST, lambda fleet, it: _reachable(fleet, it.agent), primary=True, bulk=True)
NUDGE = Control(
    "nudge",
    "Nudge",
    AGENT,
    _at_rest,
    withdrawn="It is no longer at rest. Look again.",
    key="n",
    bulk=True,
    confirmation=Confirmation(warnings=message_warnings, confirm="Send", confirm_several="Send to {}"),
)
REDIRECT = Control(
    "redirect",
    "Redirect",
    AGENT,
    _at_work,
    withdrawn="It is no longer working. Look again.",
    key="r",
    confirmation=Confirmation(warnings=_redirect_warnings, confirm="Send"),
)
STOP = Control(
    "stop",
    "Stop",
    AGENT,
    lambda fleet, agent: _reachable(fleet, agent) and agent.at_work,
    withdrawn="Its turn has already ended.",
    key="s",
    bulk=True,
    confirmation=Confirmation(
        "Stopping ends an agent's turn now, and cancels its requests. It stays loaded, with its history."
    ),
    dangerous=True,
)
RELOAD = Control(
    "reload",
    "Reload",
    AGENT,
    lambda fleet, agent: _reachable(fleet, agent) and fleet.is_dead(agent),
    confirmation=Confirmation("Paseo starts its process again, with its history. The turn that it was in is lost."),
)
WAKE = Control(
    "wake",
    "Start and read",
    AGENT,
    lambda fleet, agent: _reachable(fleet, agent) and not agent.loaded,
    confirmation=Confirmation(WHAT_READING_DOES),
)
MARK_AS_SEEN = Control(
    "seen",
    "Mark as seen",
    NEWS,
    _has_news,
    withdrawn="It has already been marked as seen.",
    key="e",
    bulk=True,
    confirmation=Confirmation(
        "They leave the Inbox until they have news again. No agent is started or changed.",
        confirm_several="Mark {} as seen",
    ),
)
CHANGE_MODE = Control("mode", "Change mode", AGENT, _has_modes)
DETACH = Control(
    "detach",
    "Detach",
    AGENT,
    _can_detach,
    confirmation=Confirmation("It keeps running, with its own descendants.", _parent_lost),
    dangerous=True,
)
ARCHIVE = Control(
    "archive",
    "Archive",
    AGENT,
    _reachable,
    key="a",
    bulk=True,
    confirmation=Confirmation("Archiving closes an agent and takes it off the lists. Paseo keeps its history."),
    dangerous=True,
)
CLOSE = Control(
    "close",
    "Close",
    AGENT,
    lambda fleet, agent: fleet.daemon.connected and agent.loaded,
    key="c",
    bulk=True,
    confirmation=Confirmation(WHAT_CLOSING_DOES, _signs_of_use, "Close agent", "Close {}", leaves_receipt=True),
    dangerous=True,
)
