"""Controls on what holds memory."""

from paseo_ops.daemon.agent import Agent
from paseo_ops.errors import Refusal
from paseo_ops.fleet.memory import closable, departed_agent, unacknowledged_runaways
from paseo_ops.fleet.reclaim import has_leftovers, leftovers
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.memory.known import KnownAgent
from paseo_ops.views.controls.control import Confirmation, Control, TargetType
from paseo_ops.views.controls.targets import AGENT, KEY, NOTHING, WORKSPACE_OR_HOST, agent_name


def _departed(fleet: Fleet, agent_id: str) -> KnownAgent:
    if not (known := departed_agent(fleet, agent_id)):
        raise Refusal("That agent is listed again, or is not this daemon's. Look again.")
    return known


def _has_alarm(fleet: Fleet, agent: Agent) -> bool:
    return any(runaway.agent.id == agent.id for runaway, _ in unacknowledged_runaways(fleet))


RECLAIM = Control(
    "reclaim",
    "Reclaim",
    WORKSPACE_OR_HOST,
    lambda fleet, where: bool(closable(fleet, where)),
    withdrawn="Nothing can close now.",
    confirmation=Confirmation(leaves_receipt=True, width="medium"),
)
END_LEFTOVERS = Control("leftovers", "End leftovers", AGENT, has_leftovers, dangerous=True)
END_LEFTOVERS_OF_DEPARTED = Control(
    "departed-leftovers",
    "End leftovers",
    TargetType[KnownAgent](lambda known: (known.id,), _departed, agent_name),
    lambda fleet, known: fleet.daemon.connected and bool(leftovers(fleet, known.id)),
    withdrawn="They have already ended, or the daemon is away.",
    dangerous=True,
)
IDENTIFY = Control(
    "identify",
    "Show processes",
    KEY,
    lambda fleet, marker: fleet.daemon.connected and marker not in fleet.agents and bool(leftovers(fleet, marker)),
    withdrawn="They have already ended, or the daemon is away.",
)
"""IDENTIFY changes nothing, but is for operators only: a command line can hold secrets."""
ACKNOWLEDGE_ALARM = Control("alarm-seen", "Mark as seen", AGENT, _has_alarm, key="e")
SAMPLE_NOW = Control("sample", "Refresh", NOTHING, role="viewer")
