"""An agent's conversation as a live view: from the daemon while the agent is loaded, and else from the journal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel, Field

from paseo_ops.backend import Backend
from paseo_ops.daemon.agent import Agent
from paseo_ops.errors import OpsError
from paseo_ops.fleet.endings import Ending, by_turn, endings
from paseo_ops.turns.conversation import Conversation
from paseo_ops.views.conversation_view import Passage, Reader, journal_passages, live_passages
from paseo_ops.views.live import Context, live
from paseo_ops.views.rows import Content
from paseo_ops.workers.lookups import PAGE

JOURNAL = "journal"
JOURNAL_PAGE = 10


class Query(BaseModel):
    """Which part of the conversation a tab shows. `conversation.js` sets it."""

    source: str = ""
    """The timeline's epoch, or JOURNAL. The other fields are valid only within one source."""
    since: int | None = Field(None, ge=0, le=1 << 50)
    """Where the tab's part begins: a step's number, or how many turns back in the journal."""
    older: bool = False
    opened: frozenset[str] = frozenset()
    whole: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Excerpt(Content):
    rows: Sequence[Passage] = ()
    source: str = JOURNAL
    since: int | None = None
    has_older: bool = False
    working: bool = False
    below: str = ""
    """What the page shows under the conversation, which decides the conversation's height."""


def _stamp(context: Context, agent_id: str, query: Query) -> object:
    fleet = context.fleet
    if not (agent := fleet.agents.get(agent_id)):
        return None
    turn, todo_run = fleet.latest_turns.get(agent_id), fleet.runs.get(agent_id)
    revision = context.services.lookups.conversations.revision(agent_id)
    state = (fleet.daemon.connected, agent.loaded, agent.status, agent.active_turn, agent.pending_permissions)
    return state, revision, turn and turn.id, todo_run and todo_run.run.cursor.turns


@live(stamp=_stamp, poll_seconds=0.06)
def conversation(context: Context, agent_id: str, query: Query) -> Excerpt:
    if not (agent := context.fleet.agents.get(agent_id)):
        raise OpsError("This agent no longer exists.")
    excerpt = _read(context.services, agent, query, context.can_act)
    below = "note" if not agent.loaded else "request" if agent.pending_permissions else "reply"
    return replace(excerpt, below=below, provisional=any(each.provisional for each in excerpt.rows))


def _read(services: Backend, agent: Agent, query: Query, can_act: bool) -> Excerpt:
    conversation = services.lookups.conversations.read(agent.id)
    source = conversation.epoch if conversation else JOURNAL
    if source != query.source:
        query = Query()
    if conversation and query.since is not None:
        conversation = services.lookups.conversations.read(agent.id, query.since, PAGE if query.older else 0)
    reader = Reader(can_act, query.opened, query.whole)
    if conversation:
        return _from_the_timeline(services, agent, conversation, query, reader)
    count = (query.since or 0) + (JOURNAL_PAGE if query.older or not query.since else 0)
    written = _written(services, agent, count + 1)
    return Excerpt(journal_passages(written[:count], reader), since=count, has_older=len(written) > count)


def _from_the_timeline(
    services: Backend, agent: Agent, conversation: Conversation, query: Query, reader: Reader
) -> Excerpt:
    steps = conversation.steps
    before = len(steps) - PAGE if query.since is None else sum(step.seq < query.since for step in steps)
    start = max(0, before - (PAGE if query.older else 0))
    # The journal can have turns that left nothing in the timeline.
    written = _written(services, agent, 2 * len(by_turn(steps[start:], ())) + JOURNAL_PAGE)
    return Excerpt(
        live_passages(steps[start:], written, agent, reader),
        source=conversation.epoch,
        since=steps[start].seq if start < len(steps) else None,
        has_older=start > 0 or conversation.has_older,
        working=agent.running and not agent.pending_permissions and services.fleet().daemon.connected,
    )


def _written(services: Backend, agent: Agent, limit: int) -> list[Ending]:
    todo_run = services.fleet().runs.get(agent.id)
    cards = services.stored.cards.of_run(todo_run.run.id, limit) if todo_run else []
    return endings(services.stored.journal.of_agent(agent.id, limit), cards)[:limit]
