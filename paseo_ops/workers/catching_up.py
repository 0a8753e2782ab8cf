"""Reads as much of a loaded agent's history as its watch lacks."""

from paseo_ops.daemon.agent import Agent
from paseo_ops.daemon.commands import Commands
from paseo_ops.turns.watch import Watch

HISTORY_PAGE = 100
MOST_ENTRIES = 1_000


def catch_up(commands: Commands, watch: Watch) -> None:
    """If the agent closes, is reloaded or moves on meanwhile, it is left still to be read."""
    agent = watch.agent
    if not (page := commands.timeline_if_loaded(agent.id, HISTORY_PAGE)):
        return
    # A reply overtakes the stream, so a turn that has ended since may be in it, and then be heard as well.
    if _stance(page.agent) != _stance(agent):
        if page.agent.status == agent.status and not agent.active_turn and not page.agent.active_turn:
            watch.agent = agent.model_copy(update={"updated_at": page.agent.updated_at})  # It moves unannounced.
        return
    entries = page.entries
    while page.entries and page.has_older and len(entries) < MOST_ENTRIES and not watch.history(entries).reaches_back():
        if not (page := commands.timeline_if_loaded(agent.id, HISTORY_PAGE, page.start_cursor)) or page.reset:
            return
        entries = page.entries + entries
    watch.catch_up(watch.history(entries))


def _stance(agent: Agent) -> object:
    return agent.active_turn or (agent.status, agent.updated_at)
