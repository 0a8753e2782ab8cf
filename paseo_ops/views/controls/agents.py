"""Controls on an agent."""

from paseo_ops.daemon.agent import Agent
from paseo_ops.fleet import inbox
from paseo_ops.fleet.liveness import is_dead
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.views.controls.control import Control
from paseo_ops.views.controls.targets import AGENT, ASKING, NEWS, News


def _in_reach(fleet: Fleet, agent: Agent) -> bool:
    return fleet.daemon.connected and not agent.archived_at


def _at_work(fleet: Fleet, agent: Agent) -> bool:
    working = agent.at_work and not agent.blocking_requests
    return _in_reach(fleet, agent) and working and not is_dead(fleet, agent)


def _at_rest(fleet: Fleet, agent: Agent) -> bool:
    return _in_reach(fleet, agent) and not _at_work(fleet, agent) and not is_dead(fleet, agent)


def _can_detach(fleet: Fleet, agent: Agent) -> bool:
    server = fleet.daemon.server
    return _in_reach(fleet, agent) and agent.id in fleet.forest.parent and bool(server and server.offers("agentDetach"))


def _has_modes(fleet: Fleet, agent: Agent) -> bool:
    # Not `supportsDynamicModes`: Codex says false there, and changes its mode all the same.
    return _in_reach(fleet, agent) and agent.loaded and len(agent.available_modes) > 1


def _has_news(fleet: Fleet, news: News) -> bool:
    return inbox.news(fleet, news.agent) is not None


ANSWER = Control("answer", "Answer", ASKING, lambda fleet, it: _in_reach(fleet, it.agent), primary=True)
NUDGE = Control("nudge", "Nudge", AGENT, _at_rest, withdrawn="It is no longer at rest. Look again.", key="n", bulk=True)
REDIRECT = Control("redirect", "Redirect", AGENT, _at_work, withdrawn="It is no longer working. Look again.", key="r")
STOP = Control(
    "stop",
    "Stop",
    AGENT,
    lambda fleet, agent: _in_reach(fleet, agent) and agent.at_work,
    withdrawn="Its turn has already ended.",
    key="s",
    bulk=True,
)
RELOAD = Control("reload", "Reload", AGENT, lambda fleet, agent: _in_reach(fleet, agent) and is_dead(fleet, agent))
WAKE = Control(
    "wake", "Start the agent and read them", AGENT, lambda fleet, agent: _in_reach(fleet, agent) and not agent.loaded
)
MARK_AS_SEEN = Control(
    "seen", "Mark as seen", NEWS, _has_news, withdrawn="It has already been marked as seen.", key="e", bulk=True
)
CHANGE_MODE = Control("mode", "Change mode", AGENT, _has_modes)
DETACH = Control("detach", "Detach", AGENT, _can_detach)
ARCHIVE = Control("archive", "Archive", AGENT, _in_reach, key="a", bulk=True)
CLOSE = Control(
    "close", "Close", AGENT, lambda fleet, agent: fleet.daemon.connected and agent.loaded, key="c", bulk=True
)
